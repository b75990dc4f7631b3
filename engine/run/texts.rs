//! Text that is not the case's output: files, and what a compiler said or made.

use std::sync::Arc;

use super::worker::read_plain_file;
use crate::check::judge_text;
use crate::diagnostic::Diagnostic;
use crate::kernel::Image;
use crate::plan::{Check, TextCheck, TextSource};

pub fn judge_file(check: &TextCheck) -> Vec<Diagnostic> {
    let TextSource::File(path) = &check.source.value else { return Vec::new() };
    let read = match check.asks_nothing() {
        true => path.metadata().map(|_| Vec::new()),
        false => read_plain_file(path),
    };
    read.map(|text| judge_text(check, &text)).unwrap_or_else(|error| {
        let error = Diagnostic::error("expect::file", format!("{}: {error}", path.display()));
        let help = "a path starts at the spec's folder, and programs run in `${tmp}`";
        vec![error.at(&check.source.span).help(help)]
    })
}

/// `images` holds one for each unit.
pub fn judge_builds(checks: &[Check], images: &[Arc<Image>]) -> Vec<Diagnostic> {
    let judged = checks.iter().filter_map(Check::text).map(|check| match check.source.value {
        TextSource::Build(unit) => judge_text(check, images[unit].messages.as_bytes()),
        TextSource::Assembly(unit) => match images[unit].assembly.as_deref() {
            Some(assembly) if !assembly.is_empty() => judge_text(check, assembly.as_bytes()),
            // `absent` would hold for no text at all.
            _ => {
                let error = Diagnostic::error("run::compiler", "the compiler gave no assembly");
                vec![error.at(&check.source.span).help("try `compiler = \"offline\"`")]
            }
        },
        TextSource::Output(_) | TextSource::File(_) => Vec::new(),
    });
    judged.flatten().collect()
}
