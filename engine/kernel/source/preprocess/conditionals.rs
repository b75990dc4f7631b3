//! `#if` and its family.

use std::sync::LazyLock;

use regex::Regex;

use super::lexer::Lexeme;
use super::macros::{group_len, retyped};
use super::search::Found;
use super::{Reader, Unreadable, bytes_of, condition, directive, includes, operands};
use crate::kernel::source::catalogue::Header;
use crate::kernel::source::render::Edit;
use crate::kernel::source::token::{Place, Token};

const TRIPWIRE: &str = "hipscen_misjudged_branch";

/// The first branch that a compiler took, of those that were expected to be skipped.
pub fn misjudged(messages: &str) -> Option<Place> {
    static TRIPPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("{TRIPWIRE} ([0-9]+) ([0-9]+)")).expect("the pattern is valid")
    });
    let found = TRIPPED.captures(messages)?;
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
    /// Reads the conditional that `lines` start with, and tells how many lines it has.
    pub(super) fn conditional(
        &mut self,
        file: usize,
        lines: &[Vec<Lexeme>],
    ) -> Result<usize, Unreadable> {
        let chain = chain(lines).ok_or(Unreadable::Malformed)?;
        let place = |at: usize| Place { file, line: lines[at][0].line };
        let known = chain.iter().copied().find(|&at| self.taken.contains(&place(at)));
        let mut is_decided = false;
        for pair in chain.windows(2) {
            let (head, body) = (pair[0], &lines[pair[0] + 1..pair[1]]);
            let holds = !is_decided && self.holds(file, &lines[head])?;
            if known.map_or(holds, |known| known == head) {
                is_decided = true;
                self.lines(file, body)?;
            } else if let Some((first, last)) = body.first().zip(body.last()) {
                let bytes = bytes_of(first).start..bytes_of(last).end;
                let text = format!("#error {TRIPWIRE} {file} {}", place(head).line);
                self.unit.files[file].edits.push(Edit { bytes, text });
            }
        }
        Ok(chain[chain.len() - 1] + 1)
    }

    fn is_defined(&self, name: &str) -> bool {
        self.macros.is_defined(name) || self.presumed.value(name).is_some()
    }

    fn holds(&mut self, file: usize, line: &[Lexeme]) -> Result<bool, Unreadable> {
        let is_defined = || line.get(2).is_some_and(|name| self.is_defined(&name.text));
        match directive(line) {
            Some("else") => return Ok(true),
            Some("ifdef" | "elifdef") => return Ok(is_defined()),
            Some("ifndef" | "elifndef") => return Ok(!is_defined()),
            _ => {}
        }
        let written = operands(file, line);
        let (mut tokens, mut at) = (Vec::new(), 0);
        while let Some(token) = written.get(at) {
            let rest = &written[at + 1..];
            let is_question = matches!(&*token.text, "defined" | "__has_include");
            let group = is_question.then(|| group_len(rest)).flatten();
            let (answer, len) = match (&*token.text, group) {
                ("defined", group) => {
                    let name = rest.get(usize::from(group.is_some()));
                    (name.is_some_and(|name| self.is_defined(&name.text)), group.unwrap_or(1))
                }
                ("__has_include", Some(len)) => {
                    (self.has_include(file, &line[at + 2..at + 3 + len], &rest[1..len - 1]), len)
                }
                _ => {
                    tokens.push(token.clone());
                    at += 1;
                    continue;
                }
            };
            tokens.push(retyped(token, if answer { "1" } else { "0" }));
            at += 1 + len;
        }
        let tokens = self.macros.expand(tokens)?;
        Ok(condition::holds(&tokens, &|name| self.presumed.value(name).unwrap_or(0)))
    }

    fn has_include(&mut self, file: usize, whole: &[Lexeme], operand: &[Token]) -> bool {
        let Some((name, is_quoted)) = includes::header_name(operand) else { return false };
        match self.search.find(&name, is_quoted, &self.unit.files[file].path, false) {
            Found::File(_) | Found::Skipped => {
                // The compiler reads a copy of this file, which has no neighbours.
                let edit = Edit { bytes: bytes_of(whole), text: "1".to_owned() };
                self.unit.files[file].edits.push(edit);
                true
            }
            Found::Outside(header) => {
                matches!(header, Header::Universal | Header::Basic | Header::Hosted)
            }
        }
    }
}
