//! Splits an expression's text into tokens.

use std::ops::Range;

use super::{number, syntax_error};
use crate::diagnostic::Origin;
use crate::expr::{Result, Value};

/// The operators and punctuation. The first match wins, so `<<` must come before `<`.
const SYMBOLS: &[&str] = &[
    "..", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "<", ">", "&",
    "|", "^", "~", "!", "?", ":", "(", ")", "[", "]", ",", ".", "@",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Literal(Value),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

/// Whether an expression can refer to something by this name.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(is_word)
        && !matches!(text, "true" | "false")
}

pub fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The first token at or after the offset `from`, and its range in `text`.
pub fn next<'a>(text: &'a str, from: usize, origin: &Origin) -> Result<(Token<'a>, Range<usize>)> {
    let rest = text[from..].trim_start();
    let start = text.len() - rest.len();
    let span = |length| origin.span(start..start + length);
    let Some(first) = rest.chars().next() else {
        return Ok((Token::End, start..start));
    };
    let (token, length) = if let Some(length) = number::length(rest) {
        (Token::Literal(number::parse(&rest[..length], &span(length))?), length)
    } else if is_word(first) {
        let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
        (word.parse().map_or(Token::Name(word), |b| Token::Literal(Value::Bool(b))), word.len())
    } else if matches!(first, '\'' | '"') {
        let (quoted, _) = rest[1..].split_once(first).ok_or_else(|| {
            let help = format!("close it with {first}");
            syntax_error(&span(rest.len()), "this text never ends", help)
        })?;
        (Token::Literal(Value::Text(quoted.into())), quoted.len() + 2)
    } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        (Token::Symbol(symbol), symbol.len())
    } else {
        let help = match first {
            '=' => "compare with `==`",
            '$' => "inside an expression, write a name without `${}`",
            _ => "remove it, or put text in quotes: `'text'`",
        };
        let message = format!("`{}` has no meaning in an expression", first.escape_debug());
        return Err(syntax_error(&span(first.len_utf8()), message, help));
    };
    Ok((token, start..start + length))
}
