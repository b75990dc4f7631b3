//! Splits bytes into preprocessing tokens. It accepts any bytes, and leaves errors to the compiler.

use std::ops::Range;
use std::rc::Rc;

/// The punctuators of more than one character, each before any that it starts with.
const PUNCTUATORS: [&str; 27] = [
    "<<<", "<<=", ">>=", "<=>", "...", "->*", "::", "->", "##", "++", "--", "<<", ">>", "<=", ">=",
    "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];
const LONGEST_RAW_DELIMITER: usize = 16;

/// A token as it stands in a file.
#[derive(Clone, Debug)]
pub struct Lexeme {
    pub text: Rc<str>,
    /// An identifier or a keyword.
    pub is_word: bool,
    pub follows_space: bool,
    pub bytes: Range<usize>,
    pub line: usize,
}

/// The tokens of each non-empty line. A splice (backslash-newline) or block comment joins lines.
pub fn lines(text: &[u8], first_line: usize) -> Vec<Vec<Lexeme>> {
    let (mut lines, mut current) = (Vec::new(), Vec::new());
    let (mut at, mut line, mut follows_space) = (0, first_line, true);
    while at < text.len() {
        let rest = &text[at..];
        let gap = gap(rest);
        let (len, is_word) = if gap > 0 { (gap, false) } else { token(rest) };
        if gap == 0 {
            let text = unspliced(&rest[..len]);
            current.push(Lexeme { text, is_word, follows_space, bytes: at..at + len, line });
        } else if rest[0] == b'\n' && !current.is_empty() {
            lines.push(std::mem::take(&mut current));
        }
        follows_space = gap > 0 && (follows_space || splice(rest) == 0);
        line += rest[..len].iter().filter(|&&byte| byte == b'\n').count();
        at += len;
    }
    lines.extend((!current.is_empty()).then_some(current));
    lines
}

fn unspliced(token: &[u8]) -> Rc<str> {
    let text = String::from_utf8_lossy(token);
    if text.contains('\n') && !text.contains("R\"") {
        return text.replace("\\\r\n", "").replace("\\\n", "").into();
    }
    text.into()
}

/// The length of the backslash and line break that `text` starts with.
fn splice(text: &[u8]) -> usize {
    let [b'\\', rest @ ..] = text else { return 0 };
    let blanks = rest.iter().take_while(|byte| b" \t\r".contains(byte)).count();
    if rest.get(blanks) == Some(&b'\n') { blanks + 2 } else { 0 }
}

/// The length of the blank, splice or comment that `text` starts with.
fn gap(text: &[u8]) -> usize {
    match text {
        [b'/', b'*', rest @ ..] => find(rest, b"*/").map_or(0, |at| at + 4),
        [b'/', b'/', ..] => {
            let mut len = 2;
            while text.get(len).is_some_and(|&byte| byte != b'\n') {
                len += splice(&text[len..]).max(1);
            }
            len
        }
        [b' ' | b'\t'..=b'\r', ..] => 1,
        _ => splice(text),
    }
}

/// The length of the token that `text` starts with, and whether it is a word.
fn token(text: &[u8]) -> (usize, bool) {
    match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (number(text), false),
        [b'"' | b'\'', ..] => (quoted(text).unwrap_or(1), false),
        // `gap` takes a closed comment, so this one never ends: the rest of the text is one token.
        [b'/', b'*', ..] => (text.len(), false),
        [first, ..] if is_in_word(*first) => {
            let (word, rest) = text.split_at(word(text));
            let literal = match (word, rest) {
                (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', ..]) => raw_string(rest),
                (b"L" | b"u" | b"U" | b"u8", [b'"' | b'\'', ..]) => quoted(rest),
                _ => None,
            };
            (word.len() + literal.unwrap_or(0), literal.is_none())
        }
        _ => {
            let long = PUNCTUATORS.iter().find(|long| text.starts_with(long.as_bytes()));
            (long.map_or(1, |long| long.len()), false)
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn word(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        let next = len + splice(&text[len..]);
        match text.get(next) {
            Some(&byte) if is_in_word(byte) => len = next + 1,
            _ => return len,
        }
    }
}

fn number(text: &[u8]) -> usize {
    let mut len = 1;
    loop {
        match text[len..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => len += 2,
            [b'\'', digit, ..] if is_in_word(digit) => len += 2,
            [byte, ..] if is_in_word(byte) || byte == b'.' => len += 1,
            _ => return len,
        }
    }
}

/// The length of a quoted literal. `None` if its line does not close it, as in prose under `#if 0`.
fn quoted(text: &[u8]) -> Option<usize> {
    let mut len = 1;
    loop {
        match *text.get(len)? {
            b'\n' => return None,
            b'\\' => len += splice(&text[len..]).max(2),
            byte if byte == text[0] => return Some(len + 1),
            _ => len += 1,
        }
    }
}

fn raw_string(text: &[u8]) -> Option<usize> {
    let open = text.iter().take(LONGEST_RAW_DELIMITER + 2).position(|&byte| byte == b'(')?;
    let end = [b")", &text[1..open], b"\""].concat();
    Some(find(&text[open..], &end).map_or(text.len(), |at| open + at + end.len()))
}

fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    text.windows(part.len()).position(|window| window == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_strings_and_splices_hide_what_they_should() {
        let text = "a/*\n}*/b // c \\\n d\n R\"x()\"\n})x\" '}' 1'0e+3 k<<<1>>>\nit's na\\\nme";
        let spell = |line: &Vec<Lexeme>| {
            Vec::from_iter(line.iter().map(|it| format!("{}@{}", it.text, it.line))).join(" ")
        };
        assert_eq!(
            Vec::from_iter(lines(text.as_bytes(), 1).iter().map(spell)),
            [
                "a@1 b@2",
                "R\"x()\"\n})x\"@4 '}'@5 1'0e+3@5 k@5 <<<@5 1@5 >>@5 >@5",
                "it@6 '@6 s@6 name@6"
            ]
        );
    }
}
