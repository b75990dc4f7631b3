//! Chooses the branch of each `#if`, `#ifdef` and `#ifndef`, and records what it depended on.

use std::ops::Range;
use std::rc::Rc;

use super::lexer::Lexeme;
use super::macros::{group_len, spell, with_text};
use super::search::Found;
use super::{
    Parsed, Reader, Unreadable, bytes_of, condition, directive, includes, operands, words,
};
use crate::source::catalogue::Header;
use crate::source::render::Edit;
use crate::source::text::static_regex;
use crate::source::token::{Place, Token, Word, kind};
use crate::source::{catalogue, stand_ins};

/// The text of the `#error` that replaces a branch which is predicted not to be taken.
const BRANCH_ERROR: &str = "hipscen_misjudged_branch";

const HAS_INCLUDE: [&str; 2] = ["__has_include", "__has_include_next"];

/// One `#if` with all its branches: the macros that it tests, and the code that it chooses.
#[derive(Default)]
pub struct Conditional {
    pub place: Place,
    /// How many of the unit's includes come before it.
    pub includes_before: usize,
    /// The words of the conditions that were evaluated.
    pub tested: Vec<Rc<str>>,
    /// The tested macros that no file or option that was read defines or undefines.
    pub unknown: Vec<Rc<str>>,
    /// The tokens of the taken branch before macro expansion, as indices into `Unit::origins`.
    pub origins: Range<usize>,
    /// The macros that any branch defines or undefines.
    pub defined: Vec<Rc<str>>,
    /// The words of the code in the other branches.
    pub untaken: Vec<Rc<str>>,
    /// Whether one of the other branches includes a header that may be the user's.
    pub has_untaken_header: bool,
}

impl Conditional {
    fn add_branch(&mut self, body: &[Vec<Lexeme>], is_taken: bool) {
        for line in body {
            match directive(line) {
                Some("define" | "undef") => self.defined.extend(words(&line[2..]).next()),
                _ if is_taken => {}
                Some("include") => {
                    let name = includes::header_name(&operands(0, line)).unwrap_or_default().0;
                    self.has_untaken_header |= catalogue::header(&name) == Header::Unknown;
                }
                Some(_) => {}
                None => self.untaken.extend(words(line)),
            }
        }
    }
}

/// Whether `lines` start with an include guard: `#ifndef NAME` and `#define NAME`.
fn is_include_guard(lines: &[Vec<Lexeme>]) -> bool {
    matches!(lines, [test, definition, ..]
        if (directive(test), directive(definition)) == (Some("ifndef"), Some("define"))
            && words(&test[2..]).eq(definition[2..].iter().map(|lexeme| Rc::clone(&lexeme.text))))
}

/// The first branch that a compiler's messages show it took, against the prediction.
pub fn mispredicted(messages: &str) -> Option<Place> {
    let found = static_regex!(&format!("{BRANCH_ERROR} ([0-9]+) ([0-9]+)")).captures(messages)?;
    Some(Place { file: found[1].parse().ok()?, line: found[2].parse().ok()? })
}

/// The indices of the `#if` that `lines` start with, of its `#elif`s and `#else`, and of `#endif`.
pub fn chain(lines: &[Vec<Lexeme>]) -> Option<Vec<usize>> {
    let (mut chain, mut depth) = (vec![0], 0);
    for (at, line) in lines.iter().enumerate().skip(1) {
        match directive(line) {
            Some("if" | "ifdef" | "ifndef") => depth += 1,
            Some("endif") if depth > 0 => depth -= 1,
            Some("endif") => return Some([chain, vec![at]].concat()),
            Some("elif" | "elifdef" | "elifndef" | "else") if depth == 0 => chain.push(at),
            _ => {}
        }
    }
    None
}

impl Reader<'_> {
    /// Reads the conditional that `lines` start with, and returns how many lines it has.
    pub(super) fn conditional(&mut self, file: usize, lines: &[Vec<Lexeme>]) -> Parsed<usize> {
        let chain = chain(lines).ok_or(Unreadable::Malformed)?;
        let place = |at: usize| Place { file, line: lines[at][0].line };
        let known = chain.iter().copied().find(|&at| self.taken.contains(&place(at)));
        let (mut is_decided, start) = (false, self.unit.origins.len());
        let includes_before = self.unit.includes.len();
        let mut record = Conditional { place: place(0), includes_before, ..Conditional::default() };
        for pair in chain.windows(2) {
            let (head, body) = (pair[0], &lines[pair[0] + 1..pair[1]]);
            let holds = !is_decided && self.holds(file, &lines[head], &mut record)?;
            let is_taken = known.map_or(holds, |known| known == head);
            record.add_branch(body, is_taken);
            if is_taken {
                is_decided = true;
                self.lines(file, body)?;
            } else if let Some((first, last)) = body.first().zip(body.last()) {
                let bytes = bytes_of(first).start..bytes_of(last).end;
                let text = format!("#error {BRANCH_ERROR} {file} {}", place(head).line);
                self.unit.files[file].untaken_branches.push(Edit { bytes, text });
            }
        }
        record.origins = start..self.unit.origins.len();
        self.unit.conditionals.extend((!is_include_guard(lines)).then_some(record));
        Ok(chain[chain.len() - 1] + 1)
    }

    fn is_defined(&self, name: &str) -> bool {
        let is_included = |header: &str| self.unit.includes.iter().any(|it| it.name == header);
        self.macros.is_defined(name)
            || self.predefined.value(name).is_some()
            || (!self.undefined.contains(name) && stand_ins::defining(name).any(is_included))
    }

    fn holds(&mut self, file: usize, line: &[Lexeme], record: &mut Conditional) -> Parsed<bool> {
        record.tested.extend(words(&line[2..]));
        let mut written = operands(file, line);
        let negates = match directive(line) {
            Some("else") => return Ok(true),
            Some("ifdef" | "elifdef") => Some(false),
            Some("ifndef" | "elifndef") => Some(true),
            _ => None,
        };
        if let Some(negates) = negates {
            let name = written.first();
            record.unknown.extend(name.and_then(|name| self.if_unknown(name)));
            return Ok(name.is_some_and(|name| self.is_defined(&name.text)) != negates);
        }
        protect_operands(&mut written);
        let expanded = self.macros.expand(written)?;
        // A `__has_include` of a user's header is replaced by 1 for the compiler, which reads a
        // copy of this file in another folder and would not find the header beside it.
        let (mut tokens, mut for_compiler, mut differs) = (Vec::new(), Vec::new(), false);
        let mut rest = &expanded[..];
        while let Some((token, after)) = rest.split_first() {
            let is_question = &*token.text == "defined" || HAS_INCLUDE.contains(&&*token.text);
            let group = is_question.then(|| group_len(after)).flatten();
            let (answer, len, is_users) = match (&*token.text, group) {
                ("defined", group) => {
                    let name = after.get(usize::from(group.is_some()));
                    record.unknown.extend(name.and_then(|name| self.if_unknown(name)));
                    let answer = name.is_some_and(|name| self.is_defined(&name.text));
                    (Some(answer), group.unwrap_or(after.len().min(1)), false)
                }
                (question, Some(len)) => {
                    let found = self.look_for(file, &after[1..len - 1], question == HAS_INCLUDE[1]);
                    let is_users = matches!(found, Found::File(_) | Found::Skipped);
                    let is_standard = matches!(found, Found::Outside(it) if it.is_standard());
                    (Some(is_users || is_standard), len, is_users)
                }
                _ => {
                    record.unknown.extend(self.if_unknown(token));
                    (None, 0, false)
                }
            };
            let digit = answer.map(|answer| with_text(token, if answer { "1" } else { "0" }));
            tokens.push(digit.unwrap_or_else(|| token.clone()));
            for_compiler.push(if is_users { "1".to_owned() } else { spell(&rest[..=len]) });
            differs |= is_users;
            rest = &after[len..];
        }
        if differs {
            let text = format!(" {}", for_compiler.join(" "));
            self.unit.files[file].edits.push(Edit { bytes: bytes_of(&line[2..]), text });
        }
        Ok(condition::holds(&tokens, &|name| self.predefined.value(name).unwrap_or(0)))
    }

    fn if_unknown(&self, token: &Token) -> Option<Rc<str>> {
        let is_known = self.is_defined(&token.text) || self.undefined.contains(&token.text);
        let is_name = token.is_word && kind(&token.text) != Word::Other;
        (is_name && !is_known).then(|| Rc::clone(&token.text))
    }

    fn look_for(&self, file: usize, operand: &[Token], is_next: bool) -> Found {
        let (name, is_quoted) = includes::header_name(operand).unwrap_or_default();
        self.search.find(&name, is_quoted, &self.unit.files[file].path, is_next)
    }
}

/// Keeps macros from being expanded after `defined`, and in the `<name>` of a `__has_include`.
fn protect_operands(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let (word, rest) = (Rc::clone(&tokens[at].text), &mut tokens[at + 1..]);
        let is_angled = rest.get(1).is_some_and(|token| &*token.text == "<");
        if &*word == "defined" || (HAS_INCLUDE.contains(&&*word) && is_angled) {
            let len = group_len(rest).unwrap_or(1);
            rest.iter_mut().take(len).for_each(|token| token.never_expands = true);
        }
    }
}
