//! Flattens a module's device code and the user's headers into one text, for an exported program.
//!
//! Unlike the source that hipscen itself compiles, the text keeps every branch of an `#if`, since
//! the program's compiler reads it once for the host and once for the device.

use std::collections::HashSet;
use std::path::Path;

use super::preprocess::{self, Included, Unit};
use super::program::Program;
use super::render::{self, Edit};
use super::selection::Selection;
use super::{Analysis, Library, stand_ins, tested_macros, vendors};
use crate::module::Request;
use crate::module::signature::line_directive;

/// Marks where a header's text will be put in. The header's index follows it.
const PLACEHOLDER: &str = "#hipscen_header ";
/// A run of this many removed lines becomes a `#line`. A shorter one stays as blank lines.
const LONG_GAP: usize = 4;

pub struct Flat {
    /// The C++ that the text needs in place of the headers that were left out.
    pub preamble: String,
    pub text: String,
    /// The headers that are included but whose text is not copied in, in order.
    pub includes: Vec<String>,
    /// The identifiers and keywords of the text, after its macros are expanded.
    pub words: HashSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotFlat {
    #[error("a source whose macros or brackets hipscen cannot follow")]
    Unreadable,
    #[error("a header that an option includes")]
    Forced,
}

/// Flattens the source, dropping each `#include` that `is_supplied`. Paths in `#line` directives
/// are relative to `folder`.
pub fn flatten(
    request: &Request,
    folder: &Path,
    is_supplied: impl Fn(&str) -> bool,
) -> Result<Flat, NotFlat> {
    let unit =
        &preprocess::read(request, Library::System, &[], &[]).or(Err(NotFlat::Unreadable))?;
    if !unit.forced.is_empty() {
        return Err(NotFlat::Forced);
    }
    unit.partners.as_ref().ok_or(NotFlat::Unreadable)?;
    let program = &Program::of(unit, unit.may_hide_macros());
    let analysis = Analysis { request, library: Library::System, unit, program, constructs: &[] };
    let mut selection = Selection::new(&analysis);
    // No compile confirms which `#if` branches are taken, so keep the overloads the others may use.
    while selection.also_keep(tested_macros::names_in_doubtful_branches(&selection)) {}
    let changes = selection.changes();
    let needs = analysis.needs(&selection, &changes);

    let mut edits = Vec::from_iter(unit.files.iter().map(|file| file.edits.clone()));
    let mut includes = Vec::new();
    for include in &unit.includes {
        let text = match include.target {
            Included::File(header) => format!("{PLACEHOLDER}{header}"),
            _ if analysis.leaves_out(include, &needs) => String::new(),
            _ => {
                includes.push(include.name.clone());
                if !is_supplied(&include.name) {
                    continue;
                }
                String::new()
            }
        };
        edits[include.file].push(Edit { bytes: include.bytes.clone(), text });
    }
    for pragma in unit.pragmas.iter().filter(|pragma| analysis.is_host_only(pragma, &changes)) {
        edits[pragma.file].push(Edit { bytes: pragma.bytes.clone(), text: String::new() });
    }
    changes.add_edits(unit, &mut edits);

    let mut joiner =
        Joiner { unit, folder, edits: edits.into_iter().map(Some).collect(), text: String::new() };
    joiner.add(0, request.source.first_line.max(1));
    let kept = unit.tokens.iter().enumerate().filter(|(at, it)| it.is_word && changes.keeps(*at));
    Ok(Flat {
        preamble: stand_ins::preamble(&needs, Library::System) + &vendors::macros(unit),
        text: joiner.text,
        includes,
        words: kept.map(|(_, token)| token.text.to_string()).collect(),
    })
}

/// The names that the request's source declares outside any namespace.
pub fn global_names(request: &Request) -> HashSet<String> {
    let Ok(unit) = preprocess::read(request, Library::System, &[], &[]) else {
        return HashSet::new();
    };
    let program = Program::of(&unit, false);
    let global = program.items().iter().filter(|it| it.namespace.is_empty() && it.parent.is_none());
    global.flat_map(|item| &item.names).map(ToString::to_string).collect()
}

struct Joiner<'a> {
    unit: &'a Unit,
    folder: &'a Path,
    /// Each file's edits, which are taken when its text is put in.
    edits: Vec<Option<Vec<Edit>>>,
    text: String,
}

impl Joiner<'_> {
    /// Appends a file, and returns whether it was new. Line numbers are kept, for `assert`.
    fn add(&mut self, index: usize, first_line: usize) -> bool {
        let Some(edits) = self.edits.get_mut(index).and_then(Option::take) else { return false };
        let file = &self.unit.files[index];
        let name = file.path.strip_prefix(self.folder).unwrap_or(&file.path).to_string_lossy();
        let (original, edited) = (&file.text, render::apply(&file.text, edits));
        let (original, edited) =
            (String::from_utf8_lossy(original), String::from_utf8_lossy(&edited));
        // Blank lines that the user wrote are kept, since they may be part of a raw string.
        let (mut gap, mut was_cut, mut needs_line) = (Vec::new(), false, true);
        for (number, (line, written)) in (first_line..).zip(edited.lines().zip(original.lines())) {
            let header = line.trim().strip_prefix(PLACEHOLDER).map(str::split_whitespace);
            let header = header.and_then(|mut words| words.next()?.parse().ok());
            if let Some(header) = header {
                needs_line |= self.add(header, 1);
            }
            let is_cut = header.is_some() || line.trim() == "#pragma once";
            if is_cut || line.trim().is_empty() {
                was_cut |= is_cut || line != written;
                gap.push(if is_cut || line != written { "" } else { line });
                continue;
            }
            if needs_line || (was_cut && gap.len() >= LONG_GAP) {
                self.text += &format!("\n{}", line_directive(number, &name));
            } else {
                self.text.extend(gap.iter().flat_map(|blank| [blank, "\n"]));
            }
            (gap, was_cut, needs_line) = (Vec::new(), false, false);
            self.text.extend([line, "\n"]);
        }
        true
    }
}
