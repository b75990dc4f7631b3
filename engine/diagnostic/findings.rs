//! Collects the diagnostics of one pass over a spec.

use super::Diagnostic;

/// The most diagnostics that are kept, since more would bury the first ones.
const MAX_FINDINGS: usize = 100;

/// Keeps one diagnostic for each code and place, however many loops and devices repeat it.
#[derive(Default)]
pub struct Findings(Vec<Diagnostic>);

impl Findings {
    pub fn add(&mut self, finding: Diagnostic) {
        let repeats = |old: &Diagnostic| old.code == finding.code && old.span == finding.span;
        if !self.is_full() && !self.0.iter().any(repeats) {
            self.0.push(finding);
        }
    }

    pub fn extend(&mut self, findings: Vec<Diagnostic>) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }

    /// Returns the value, or else adds the error and returns `None`.
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    /// Whether more diagnostics would be dropped, so that there is no point in looking for them.
    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_FINDINGS
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.0
    }

    pub fn into_result(self) -> Result<(), Vec<Diagnostic>> {
        if self.0.is_empty() { Ok(()) } else { Err(self.0) }
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(finding: Diagnostic) -> Self {
        vec![finding]
    }
}
