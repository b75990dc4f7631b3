//! Follows `#include` into the user's own headers, and records the others.

use std::path::PathBuf;
use std::rc::Rc;

use super::conditionals::chain;
use super::lexer::{self, Lexeme};
use super::macros::spell;
use super::search::{Found, option_values};
use super::{Include, Included, Parsed, Reader, Unreadable, bytes_of, directive, operands};
use crate::module::Request;
use crate::os::input;
use crate::source::catalogue::Header;
use crate::source::token::Token;

const MOST_FILES: usize = 10_000;

/// A header that has been read.
pub struct Known {
    /// The index in the unit's files of its latest inclusion.
    file: usize,
    lines: Rc<[Vec<Lexeme>]>,
    is_read_once: bool,
}

/// The name in the operand of an `#include`, and whether it is in quotes.
pub fn header_name(operand: &[Token]) -> Option<(String, bool)> {
    let text = spell(operand);
    match text.split_at_checked(1)? {
        ("\"", rest) => Some((rest.split_once('"')?.0.to_owned(), true)),
        ("<", rest) => Some((rest.split_once('>')?.0.to_owned(), false)),
        _ => None,
    }
}

/// The macro of an `#ifndef` that encloses the whole file.
fn guard(lines: &[Vec<Lexeme>]) -> Option<&str> {
    let first = lines.first().filter(|first| directive(first) == Some("ifndef"))?;
    (chain(lines)? == [0, lines.len() - 1]).then_some(&first.get(2)?.text)
}

impl Reader<'_> {
    pub(super) fn include(&mut self, file: usize, line: &[Lexeme]) -> Parsed<()> {
        let operand = operands(file, line);
        let named = match header_name(&operand) {
            None => header_name(&self.macros.expand(operand)?),
            written => written,
        };
        let (name, is_quoted) = named.unwrap_or_default();
        let is_next = directive(line) == Some("include_next");
        let includer = &self.unit.files[file].path;
        let target = match self.search.find(&name, is_quoted, includer, is_next) {
            Found::File(path) => self.header(path, Some((file, line[0].line)))?,
            Found::Skipped => Included::Skipped,
            Found::Outside(header) => Included::Outside(header),
        };
        self.unit.includes.push(Include { name, target, file, bytes: bytes_of(line) });
        Ok(())
    }

    pub(super) fn include_forced(&mut self, request: &Request) -> Parsed<()> {
        for (at, _, name) in option_values(request, &["-include", "--pre-include"]) {
            if let Found::File(path) = self.search.find(name, true, &request.source.path, false)
                && let Included::File(file) = self.header(path, None)?
            {
                let option = &request.options[at];
                self.unit.forced.push((at, option[..option.len() - name.len()].to_owned(), file));
            }
        }
        Ok(())
    }

    pub(super) fn read_once(&mut self, file: usize) {
        if let Some(known) = self.headers.values_mut().find(|known| known.file == file) {
            known.is_read_once = true;
        }
    }

    /// Reads a header. `named_at` is the file and line of its `#include`, if it has one.
    fn header(&mut self, path: PathBuf, named_at: Option<(usize, usize)>) -> Parsed<Included> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        let (text, lines) = match self.headers.get(&identity) {
            Some(known) => {
                let is_guarded = guard(&known.lines).is_some_and(|it| self.macros.is_defined(it));
                if known.is_read_once || is_guarded {
                    return Ok(Included::File(known.file));
                }
                (Rc::clone(&self.unit.files[known.file].text), Rc::clone(&known.lines))
            }
            None => {
                let read =
                    input::read(&path, input::MAX_SOURCE_BYTES).and_then(input::refuse_wide_text);
                let text = match read {
                    Ok(text) => Rc::from(input::strip_bom(&text)),
                    Err(error) if input::help(&error).is_some() => {
                        let (file, line) = named_at.unwrap_or((0, 1));
                        let (place, path) = (self.unit.files[file].path.display(), path.display());
                        let message = format!("{place}:{line}: error: cannot read {path}: {error}");
                        return Err(Unreadable::Header(message));
                    }
                    // Leave any other unreadable header for the compiler to report.
                    Err(_) => return Ok(Included::Outside(Header::Unknown)),
                };
                (Rc::clone(&text), lexer::lines(&text, 1).into())
            }
        };
        if self.unit.files.len() > MOST_FILES {
            return Err(Unreadable::TooLarge);
        }
        self.macros.spend(lines.iter().map(Vec::len).sum())?;
        let file = self.add_file(path, text);
        let known = Known { file, lines: Rc::clone(&lines), is_read_once: false };
        self.headers.insert(identity, known);
        self.lines(file, &lines)?;
        Ok(Included::File(file))
    }
}
