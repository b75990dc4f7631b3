//! The actual and expected contents of a buffer whose check has failed, kept for `--artifacts`.

use std::path::Path;

use super::save::{Target, save, save_from};
use super::session::Session;
use super::store::Readings;
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::scenario::{Check, CheckKind};

/// Writing counts against the case's time, and must not turn a failure into a timeout.
const MAX_BYTES: usize = 1 << 30;
const MAX_FILES: usize = 64;

impl<B: Backend> Session<'_, B> {
    /// What goes wrong here is only a note.
    pub fn keep_evidence(&self, folder: &Path, check: &Check, readings: &Readings<B>) {
        let Some(region) = check.subject() else { return };
        let buffers = &self.plan.scenario.buffers;
        let (label, element) = (region.label(buffers), buffers[region.buffer].element);
        let unkept = |why: &str| {
            self.uplink.report(Diagnostic::note(
                Code::RunArtifacts,
                format!("`{label}` was not kept: {why}"),
            ));
        };
        if region.range.len() * element.size() > MAX_BYTES {
            return unkept("it is over 1 GiB");
        }
        if folder.read_dir().is_ok_and(|files| files.count() >= MAX_FILES) {
            return unkept(&format!("the case has {MAX_FILES} files already"));
        }
        let name = free_name(folder, &label);
        let [actual, wanted] =
            ["actual", "expected"].map(|it| folder.join(format!("{name}.{it}.npy")));
        let kept = save(region, element, Target::temporary(&actual), readings).and_then(|_| {
            let CheckKind::Equals { expected, .. } = &check.kind else { return Ok(()) };
            save_from(region, element, Target::temporary(&wanted), |write| {
                self.judge.expected(region, &expected.value, readings, write)
            })
        });
        kept.unwrap_or_else(|error| unkept(&error.message));
    }
}

/// A buffer may fail several checks.
fn free_name(folder: &Path, label: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.@".contains(c);
    let plain = label.trim_end_matches(']').replace(|c| !is_plain(c), "_");
    let names = std::iter::once(plain.clone()).chain((2..).map(|n| format!("{plain}-{n}")));
    let mut free = names.filter(|name| !folder.join(format!("{name}.actual.npy")).exists());
    free.next().unwrap_or_default()
}
