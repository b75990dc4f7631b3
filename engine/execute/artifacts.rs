//! `--artifacts`: keeps the actual and expected contents of a buffer whose check has failed.

use std::path::Path;

use super::save::{Destination, save_region, save_with};
use crate::check::{Judge, Store};
use crate::diagnostic::{Code, Diagnostic};
use crate::scenario::{Check, CheckKind, Scenario};

/// The largest region to keep, since a long write could turn the case's failure into a timeout.
const MAX_BYTES: usize = 1 << 30;
const MAX_FILES: usize = 64;

/// Writes the files in `folder`. If it cannot, it returns a note, which changes no verdict.
pub fn keep(
    folder: &Path,
    check: &Check,
    scenario: &Scenario,
    judge: &Judge,
    store: &dyn Store,
) -> Option<Diagnostic> {
    let region = check.subject()?;
    let (label, element) =
        (region.label(&scenario.buffers), scenario.buffers[region.buffer].element);
    let why = if region.range.len() * element.size() > MAX_BYTES {
        "it is over 1 GiB".to_owned()
    } else if folder.read_dir().is_ok_and(|files| files.count() >= MAX_FILES) {
        format!("the case has {MAX_FILES} files already")
    } else {
        let name = unused_name(folder, &label);
        let file = |which| Destination::temporary(folder.join(format!("{name}.{which}.npy")));
        let kept = save_region(region, element, file("actual"), store).and_then(|_| {
            let CheckKind::Equals { expected, .. } = &check.kind else { return Ok(()) };
            save_with(region, element, file("expected"), |write| {
                judge.expected(region, &expected.value, store, write)
            })
        });
        kept.err()?.message.clone()
    };
    Some(Diagnostic::note(Code::RunArtifacts, format!("`{label}` was not kept: {why}")))
}

/// Makes a file name from `label`, numbered if taken, since one buffer may fail several checks.
fn unused_name(folder: &Path, label: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.@".contains(c);
    let plain = label.trim_end_matches(']').replace(|c| !is_plain(c), "_");
    let mut names = std::iter::once(plain.clone()).chain((2..).map(|n| format!("{plain}-{n}")));
    names.find(|name| !folder.join(format!("{name}.actual.npy")).exists()).unwrap_or_default()
}
