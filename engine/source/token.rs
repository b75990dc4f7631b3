//! Tokens after preprocessing, where each came from, and ways to step over brackets and lists.

use std::ops::Range;
use std::rc::Rc;

/// A line of one of the translation unit's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: usize,
    pub line: usize,
}

/// Where a token stands in a file, outside any directive and before macros are expanded.
pub struct Origin {
    pub place: Place,
    pub bytes: Range<usize>,
}

/// A token after macros have been expanded.
#[derive(Clone, Debug, Default)]
pub struct Token {
    pub text: Rc<str>,
    pub is_word: bool,
    pub follows_space: bool,
    /// Whether it must never be expanded, as when it names a macro in whose expansion it arose.
    pub never_expands: bool,
    /// Where it is written, which may be in a macro's definition.
    pub written_at: Place,
    /// The indices of the [`Origin`]s that it came from: its own, or the outermost macro call's.
    pub origins: Range<usize>,
}

/// A unit's tokens, with their brackets matched.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub tokens: &'a [Token],
    pub partners: &'a [usize],
}

/// The index of each bracket's other half, and each other token's own. `None` if they do not match.
pub fn partners(tokens: &[Token]) -> Option<Vec<usize>> {
    let mut partners = Vec::from_iter(0..tokens.len());
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match &*token.text {
            "(" => open.push((at, ")")),
            "[" => open.push((at, "]")),
            "{" => open.push((at, "}")),
            closer @ (")" | "]" | "}") => {
                partners.swap(open.pop().filter(|(_, wanted)| *wanted == closer)?.0, at);
            }
            _ => {}
        }
    }
    open.is_empty().then_some(partners)
}

impl<'a> Code<'a> {
    /// The text of the token at `at`, or empty beyond the end.
    pub fn text(self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    /// The text of the token before `at`, or empty at the start.
    pub fn before(self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is_word(self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_word)
    }

    /// Whether the token is an identifier that a program could have declared.
    pub fn is_name(self, at: usize) -> bool {
        self.is_word(at) && kind(self.text(at)) == Word::Name
    }

    pub fn partner(self, at: usize) -> usize {
        self.partners.get(at).copied().unwrap_or(at)
    }

    /// Past the token at `at`, and past its partner if it opens a bracket.
    pub fn after(self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// The tokens at the top level of `range`. Of a bracketed group, only the opener is given.
    pub fn outermost(self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), move |&at| Some(self.after(at)))
            .take_while(move |&at| at < range.end)
    }

    /// Past the template arguments or parameters that open at `at`. `None` if that is no such list.
    pub fn after_angles(self, at: usize) -> Option<usize> {
        const LONGEST: usize = 512;
        let parameters =
            |open: &[usize]| open.iter().rposition(|&it| self.before(it) == "template");
        let mut open = Vec::new();
        for next in self.outermost(at..self.tokens.len()).take(LONGEST) {
            match self.text(next) {
                // A `<` after a number is a comparison, as in `enable_if_t<1 < N>`.
                "<" if next == at || self.is_word(next - 1) => open.push(next),
                _ if next == at => return None,
                // The end of a template's parameters, as in `template <bool b = n < 8> struct S`.
                ">" if self.starts_declaration(next + 1) => {
                    open.truncate(parameters(&open).unwrap_or(open.len() - 1));
                }
                closer @ (">" | ">>") => open.truncate(open.len().saturating_sub(closer.len())),
                // Only a template's parameters have an `=`. So any other `<` that is still open
                // was a comparison, as in `int a = n < 8, b = n > 8`.
                "=" if self.before(next) != "operator" => {
                    open.truncate(parameters(&open)? + 1);
                }
                ";" | ")" | "]" | "}" => return None,
                _ => {}
            }
            if open.is_empty() {
                return Some(next + 1);
            }
        }
        None
    }

    /// Whether the word starts a declaration, so that a `>` before it ends a `template <...>` head.
    fn starts_declaration(self, at: usize) -> bool {
        let word = self.text(at);
        matches!(word, "struct" | "class" | "union" | "using" | "static" | "inline" | "constexpr")
            || matches!(word, "__device__" | "__global__" | "__host__")
            || kind(word) == Word::Type
    }

    /// Past the attribute, `decltype(...)` or other keyword with parentheses that starts at `at`.
    pub fn after_attribute(self, at: usize) -> Option<usize> {
        match (self.text(at), self.text(at.saturating_add(1))) {
            ("[", "[") => Some(self.after(at)),
            (word, "(") if kind(word) == Word::Attribute => Some(self.after(at + 1)),
            _ => None,
        }
    }

    /// Splits a list at the commas that are in neither brackets nor template arguments.
    pub fn list(self, range: Range<usize>) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut at) = (Vec::new(), range.start, range.start);
        while at < range.end {
            if self.text(at) == "," {
                parts.push(start..at);
                start = at + 1;
            }
            let angles = self.is_word(at).then(|| self.after_angles(at + 1)).flatten();
            at = angles.unwrap_or(self.after(at));
        }
        parts.push(start..range.end);
        parts
    }
}

/// The part that a word can play in a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Name,
    /// One of the language's own types.
    Type,
    /// A keyword that may be part of a declaration, and is neither its type nor its name.
    Specifier,
    /// A specifier such as `alignas`, whose parentheses are not a function's parameter list.
    Attribute,
    /// Any other keyword.
    Other,
}

pub fn kind(word: &str) -> Word {
    match word {
        "auto" | "bool" | "char" | "char8_t" | "char16_t" | "char32_t" | "double" | "float"
        | "int" | "long" | "short" | "signed" | "unsigned" | "void" | "wchar_t" | "__int128" => {
            Word::Type
        }
        "class" | "const" | "consteval" | "constexpr" | "constinit" | "enum" | "extern"
        | "final" | "friend" | "inline" | "mutable" | "override" | "register" | "static"
        | "struct" | "thread_local" | "typedef" | "typename" | "union" | "virtual" | "volatile"
        | "__inline" | "__restrict" => Word::Specifier,
        "alignas" | "asm" | "decltype" | "explicit" | "noexcept" | "requires" | "typeof"
        | "_Alignas" | "_Pragma" | "__asm" | "__attribute" | "__declspec" => Word::Attribute,
        _ if word.len() > 4 && word.starts_with("__") && word.ends_with("__") => Word::Attribute,
        "alignof" | "and" | "break" | "case" | "catch" | "concept" | "continue" | "default"
        | "delete" | "do" | "else" | "false" | "for" | "goto" | "if" | "namespace" | "new"
        | "not" | "nullptr" | "operator" | "or" | "private" | "protected" | "public" | "return"
        | "sizeof" | "static_assert" | "switch" | "template" | "this" | "throw" | "true"
        | "try" | "using" | "while" | "xor" => Word::Other,
        _ => Word::Name,
    }
}
