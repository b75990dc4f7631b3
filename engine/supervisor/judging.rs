//! Turns a case's attempts into its verdict, by applying known failures, retries, repeats and
//! `--deny-skips`. The dispatcher calls this, and supplies the function that makes an attempt.

use std::mem::take;

use super::CaseResult;
use super::result::drop_repeats;
use crate::diagnostic::{Code, Diagnostic, Family, Status};
use crate::spec::Case;
use crate::suite::{Known, KnownFailure, KnownHere};

/// The least number of retries for a failure that is known to be flaky.
const FLAKY_RETRIES: usize = 2;

/// The options that decide a verdict.
#[derive(Clone, Default)]
pub struct Judging {
    pub known: Known,
    /// How many more attempts a failure gets.
    pub retries: usize,
    /// How many more times `--repeat` runs each case, after the first.
    pub further_repeats: usize,
    pub deny_skips: bool,
}

pub struct CaseJudge<'a> {
    pub judging: &'a Judging,
    pub known: &'a KnownHere<'a>,
    pub case: &'a Case,
    /// Runs the case once, and adds its findings.
    pub attempt: &'a mut dyn FnMut(&mut CaseResult),
}

impl CaseJudge<'_> {
    pub fn judge(&mut self, result: &mut CaseResult) {
        if let Some(entry) = self.known.skip_of(self.case) {
            let skip =
                Diagnostic::note(Code::SkipKnown, format!("a known failure: {}", entry.reason));
            return result.diagnostics.push(self.citing(skip, entry));
        }
        self.repeat(result);
        if self.judging.deny_skips && result.status() == Status::Skip {
            let reason =
                result.diagnostics.iter().find(|finding| finding.code.family() == Family::Skip);
            let span = reason.and_then(|reason| reason.span.clone()).unwrap_or(self.case.start());
            let error = Diagnostic::error(Code::SkipDenied, "it was skipped, and skips are denied");
            let help = "meet its need, or list it as a known failure with `outcome = \"skip\"`";
            result.diagnostics.push(error.at(&span).help(help));
        }
    }

    /// Applies `--repeat`. The worst status gives the verdict, and a skip or worse stops it.
    fn repeat(&mut self, result: &mut CaseResult) {
        self.retry(result);
        let count = self.judging.further_repeats.saturating_add(1);
        for number in 2..=count {
            if result.status() >= Status::Skip {
                return;
            }
            let (so_far, findings) = (result.status(), take(&mut result.diagnostics));
            self.retry(result);
            if result.status() <= so_far {
                result.diagnostics = findings;
            } else {
                let message = format!("this was repeat {number} of {count}");
                result.diagnostics.push(Diagnostic::note(Code::RunRepeat, message));
            }
        }
    }

    /// Tries the case until it passes, fails in a known way, or has no retries left. Every
    /// attempt's findings are kept, so that a later attempt cannot hide how an earlier one failed.
    fn retry(&mut self, result: &mut CaseResult) {
        let mut earlier = Vec::new();
        for failures in 0.. {
            result.attempts += 1;
            (self.attempt)(result);
            let (status, entries) =
                (result.status(), self.known.of(self.case, &result.last_attempt.ordinals));
            let (flaky, lasting): (Vec<_>, Vec<_>) =
                entries.into_iter().partition(|it| it.outcome == Status::Flaky);
            if status == Status::Pass {
                result.diagnostics.extend(excused(earlier));
                return result.diagnostics.extend(self.after_pass(failures, &flaky, &lasting));
            }
            earlier.append(&mut result.diagnostics);
            drop_repeats(&mut earlier);
            if let Some(excuses) = entries_matching_all(&lasting, &earlier) {
                result.diagnostics.extend(excuses.into_iter().map(|entry| {
                    let message = format!("a known failure: {}", entry.reason);
                    self.citing(Diagnostic::note(Code::KnownXfail, message), entry)
                }));
                return result.diagnostics.extend(excused(earlier));
            }
            let least = entries_matching_all(&flaky, &earlier).map_or(0, |_| FLAKY_RETRIES);
            if !status.is_failure() || failures >= self.judging.retries.max(least) {
                result.diagnostics = earlier;
                let other = lasting.first().filter(|_| status.is_failure());
                return result.diagnostics.extend(other.map(|entry| {
                    let reason = &entry.reason;
                    let message =
                        format!("it is a known failure ({reason}), but failed in another way");
                    self.citing(Diagnostic::note(Code::KnownOther, message), entry)
                }));
            }
        }
    }

    /// The finding for a case that passed although it is listed as failing, or only on a retry.
    fn after_pass(
        &self,
        failures: usize,
        flaky: &[&KnownFailure],
        lasting: &[&KnownFailure],
    ) -> Option<Diagnostic> {
        if let (None, Some(entry)) =
            (flaky.first(), lasting.iter().find(|it| it.outcome.is_failure()))
        {
            let message = format!("it passed, but is a known failure: {}", entry.reason);
            let error = Diagnostic::error(Code::KnownXpass, message);
            return Some(self.citing(error, entry).help("remove the entry, or narrow its `when`"));
        }
        let message = format!("it passed only at attempt {}", failures + 1);
        let warning = (failures > 0).then(|| Diagnostic::warning(Code::RunFlaky, message))?;
        let warning = warning.at(&self.case.start());
        Some(flaky.iter().take(1).fold(warning, |it, entry| self.citing(it, entry)))
    }

    fn citing(&self, finding: Diagnostic, entry: &KnownFailure) -> Diagnostic {
        finding.at(&self.case.start()).related(&entry.span, "listed here")
    }
}

/// The findings of an excused attempt, changed so that they do not decide the case's status.
fn excused(findings: Vec<Diagnostic>) -> impl Iterator<Item = Diagnostic> {
    findings.into_iter().filter(|it| it.code.family() != Family::Skip).map(Diagnostic::excused)
}

/// The entries that together match every error. `None` if one is unmatched, or there is no error.
fn entries_matching_all<'a>(
    entries: &[&'a KnownFailure],
    findings: &[Diagnostic],
) -> Option<Vec<&'a KnownFailure>> {
    let errors = findings.iter().filter(|finding| finding.is_error());
    let used = errors.map(|error| entries.iter().position(|entry| entry.matches(error)));
    let used: std::collections::BTreeSet<usize> = used.collect::<Option<_>>()?;
    (!used.is_empty()).then(|| used.into_iter().map(|at| entries[at]).collect())
}
