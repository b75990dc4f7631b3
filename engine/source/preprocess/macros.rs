//! Stores the definitions of macros, and expands their uses.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Parsed, Unreadable, lexer};
use crate::source::token::Token;

/// Bounds the time and memory that macros can take.
const MOST_TOKENS: usize = 2_000_000;
const DEEPEST_ARGUMENT: usize = 128;

/// Portable headers define these as empty for an unknown compiler. Such definitions are ignored,
/// since the qualifiers are what tells device code from host code.
const QUALIFIERS: [&str; 5] =
    ["__global__", "__device__", "__host__", "__constant__", "__shared__"];

struct Macro {
    /// `None` for an object-like macro.
    parameters: Option<Vec<Rc<str>>>,
    is_variadic: bool,
    body: Vec<Token>,
}

enum Pending {
    Token(Token),
    /// The innermost active macro may be expanded again from here on.
    EndOfMacro,
}

#[derive(Default)]
pub struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    /// The definitions that `#pragma push_macro` has saved.
    pushed: HashMap<String, Vec<Option<Rc<Macro>>>>,
    active: Vec<Rc<str>>,
    /// The line of the outermost macro that is being expanded, for `__LINE__`.
    line: usize,
    produced: usize,
    /// The origin of each use of `__COUNTER__`. An origin is an index into the unexpanded tokens.
    counted: Vec<usize>,
}

impl Macros {
    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// The origins at which `__COUNTER__` was used, in order.
    pub fn into_counted(mut self) -> Vec<usize> {
        self.counted.sort_unstable();
        self.counted
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub fn push(&mut self, name: &str) {
        self.pushed.entry(name.to_owned()).or_default().push(self.defined.get(name).cloned());
    }

    pub fn pop(&mut self, name: &str) {
        match self.pushed.get_mut(name).and_then(Vec::pop) {
            Some(Some(definition)) => drop(self.defined.insert(name.into(), definition)),
            Some(None) => self.undefine(name),
            None => {}
        }
    }

    /// Defines a macro from the `tokens` that follow `#define`.
    pub fn define(&mut self, tokens: &[Token]) {
        let [name, rest @ ..] = tokens else { return };
        let mut definition = Macro { parameters: None, is_variadic: false, body: rest.to_vec() };
        if rest.first().is_some_and(|open| &*open.text == "(" && !open.follows_space) {
            let Some(close) = rest.iter().position(|token| &*token.text == ")") else { return };
            let words = rest[..close].iter().filter(|token| token.is_word);
            let mut parameters = Vec::from_iter(words.map(|word| Rc::clone(&word.text)));
            let is_variadic = &*rest[close - 1].text == "...";
            if is_variadic && !rest[close - 2].is_word {
                parameters.push("__VA_ARGS__".into());
            }
            let body = rest[close + 1..].to_vec();
            definition = Macro { parameters: Some(parameters), is_variadic, body };
        }
        if !QUALIFIERS.contains(&&*name.text) {
            self.defined.insert(Rc::clone(&name.text), Rc::new(definition));
        }
    }

    pub fn expand(&mut self, tokens: Vec<Token>) -> Parsed<Vec<Token>> {
        self.expand_at(tokens, 0)
    }

    fn expand_at(&mut self, tokens: Vec<Token>, depth: usize) -> Parsed<Vec<Token>> {
        if depth > DEEPEST_ARGUMENT {
            return Err(Unreadable::TooLarge);
        }
        let mut pending = Vec::from_iter(tokens.into_iter().rev().map(Pending::Token));
        let mut done = Vec::new();
        while let Some(name) = self.next(&mut pending) {
            if depth == 0 && self.active.is_empty() {
                self.line = name.written_at.line;
            }
            let found = (name.is_word && !name.never_expands).then(|| self.defined.get(&name.text));
            let Some(definition) = found.flatten().cloned() else {
                done.push(self.built_in(name));
                continue;
            };
            let (arguments, end) = match &definition.parameters {
                None => (Vec::new(), name.origins.end),
                Some(_) if opens_arguments(&pending) => {
                    self.arguments(&definition, &mut pending)?
                }
                Some(_) => {
                    done.push(name);
                    continue;
                }
            };
            let mut result = self.substitute(&definition, &definition.body, &arguments, depth)?;
            self.spend(result.len() + 1)?;
            if let Some(first) = result.first_mut() {
                first.follows_space = name.follows_space;
            }
            pending.push(Pending::EndOfMacro);
            let origins = name.origins.start..end.max(name.origins.end);
            let placed = |token| Pending::Token(Token { origins: origins.clone(), ..token });
            pending.extend(result.into_iter().rev().map(placed));
            self.active.push(name.text);
        }
        Ok(done)
    }

    /// Expands `__LINE__` and `__COUNTER__`, which are often pasted into names.
    fn built_in(&mut self, token: Token) -> Token {
        match &*token.text {
            "__LINE__" => with_text(&token, &self.line.to_string()),
            "__COUNTER__" => {
                self.counted.push(token.origins.start);
                with_text(&token, &(self.counted.len() - 1).to_string())
            }
            _ => token,
        }
    }

    pub fn spend(&mut self, tokens: usize) -> Parsed<()> {
        self.produced += tokens;
        if self.produced > MOST_TOKENS { Err(Unreadable::TooLarge) } else { Ok(()) }
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::EndOfMacro => drop(self.active.pop()),
                Pending::Token(mut token) => {
                    token.never_expands |= token.is_word && self.active.contains(&token.text);
                    return Some(token);
                }
            }
        }
    }

    /// Takes a macro's unexpanded arguments from `pending`. Also returns the origin after the `)`.
    fn arguments(
        &mut self,
        definition: &Macro,
        pending: &mut Vec<Pending>,
    ) -> Parsed<(Vec<Vec<Token>>, usize)> {
        let count = definition.parameters.as_ref().map_or(0, Vec::len);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0_usize);
        self.next(pending);
        loop {
            let token = self.next(pending).ok_or(Unreadable::Malformed)?;
            self.spend(1)?;
            let takes_the_rest = definition.is_variadic && arguments.len() + 1 >= count;
            match &*token.text {
                ")" if depth == 0 => {
                    arguments.push(current);
                    return Ok((arguments, token.origins.end));
                }
                "," if depth == 0 && !takes_the_rest => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        body: &[Token],
        arguments: &[Vec<Token>],
        depth: usize,
    ) -> Parsed<Vec<Token>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let argument = |at: usize| {
            let name = &body.get(at)?.text;
            let index = parameters.iter().position(|parameter| parameter == name)?;
            Some(arguments.get(index).map_or(&[][..], Vec::as_slice))
        };
        let text = |at: usize| body.get(at).map_or("", |token| &*token.text);
        let has_rest =
            arguments.get(parameters.len().wrapping_sub(1)).is_some_and(|it| !it.is_empty());
        let (mut result, mut at, mut left_is_empty) = (Vec::<Token>::new(), 0, true);
        while let Some(token) = body.get(at) {
            let is_pasted = text(at.wrapping_sub(1)) == "##";
            let (mut part, len) = match (text(at), argument(at), argument(at + 1)) {
                ("##", ..) => {
                    at += 1;
                    continue;
                }
                ("#", _, Some(operand)) => (vec![with_text(token, &quote(operand))], 2),
                ("__VA_OPT__", ..) if definition.is_variadic && depth < DEEPEST_ARGUMENT => {
                    let len = group_len(&body[at + 1..]).ok_or(Unreadable::Malformed)?;
                    let inner = if has_rest { &body[at + 2..at + len] } else { &[] };
                    (self.substitute(definition, inner, arguments, depth + 1)?, len + 1)
                }
                (_, Some(written), _) if is_pasted || text(at + 1) == "##" => (written.to_vec(), 1),
                (_, Some(written), _) => (self.expand_at(written.to_vec(), depth + 1)?, 1),
                _ => (vec![token.clone()], 1),
            };
            self.spend(part.len())?;
            if let Some(first) = part.first_mut() {
                first.follows_space = token.follows_space;
            }
            let is_empty = part.is_empty();
            if is_pasted && text(at.wrapping_sub(2)) == "," && definition.is_variadic {
                // `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are none.
                result.truncate(result.len().saturating_sub(usize::from(is_empty)));
            } else if is_pasted
                && !is_empty
                && !left_is_empty
                && let Some(left) = result.pop()
            {
                part[0] = with_text(&left, &format!("{}{}", left.text, part[0].text));
                self.spend(part[0].text.len())?;
            }
            left_is_empty = is_empty && (left_is_empty || !is_pasted);
            result.append(&mut part);
            at += len;
        }
        Ok(result)
    }
}

fn opens_arguments(pending: &[Pending]) -> bool {
    let next = pending.iter().rev().find(|next| matches!(next, Pending::Token(_)));
    matches!(next, Some(Pending::Token(token)) if &*token.text == "(")
}

/// If `tokens` start with `(`, the number of tokens up to and including the matching `)`.
pub fn group_len(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(&*token.text == "(") - i32::from(&*token.text == ")");
        depth <= 0
    });
    close.filter(|&close| close > 0).map(|close| close + 1)
}

/// `token` with other text.
pub fn with_text(token: &Token, text: &str) -> Token {
    let lexed = lexer::lines(text.as_bytes(), 1).concat();
    let is_word = matches!(&lexed[..], [only] if only.is_word);
    Token { text: text.into(), is_word, never_expands: false, ..token.clone() }
}

pub fn spell(tokens: &[Token]) -> String {
    let spaced = tokens.iter().flat_map(|it| [if it.follows_space { " " } else { "" }, &it.text]);
    spaced.skip(1).collect()
}

fn quote(tokens: &[Token]) -> String {
    format!("\"{}\"", spell(tokens).replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
