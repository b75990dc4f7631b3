//! Confirms that a case's verdict and the files that it leaves do not depend on unwritten memory.
//! `judging` calls this for each attempt, and a [`Slot`] does each run of the case.
//!
//! The first run fills unwritten memory with poison, a recognisable pattern. If the result may
//! depend on it, the case runs again with each other [`Filler`]: zeros, low values and high values.
//! It must pass again, save the same bytes, and match the snapshots that `--bless` is to record.

use super::result::{CaseResult, ToConfirm};
use super::slot::{CaseRun, Slot};
use crate::check::UnwrittenCandidates;
use crate::diagnostic::{Code, Diagnostic, Status};
use crate::output::{self, Kind};
use crate::protocol::{Blessing, SavedFile, Variation};
use crate::scenario::Filler;
use crate::spec::{Case, Spec};

/// How many pairs of runs must show that a saved file changes with the filler, before the filler is
/// blamed. A file that only varies by itself does that by chance less than once in 40,000 attempts.
const CONTROL_RUNS: usize = 8;

/// Makes one confirmed attempt at a case. Proposed snapshots are left in `result`, and not written.
pub fn attempt(slot: &mut Slot, case: &Case, spec: &Spec, result: &mut CaseResult) {
    result.to_confirm = ToConfirm::default();
    let blessing = slot.options.bless.then_some(Blessing::Propose);
    let variation = &Variation { blessing, ..Variation::default() };
    slot.attempt(CaseRun { case, spec, variation }, result);
    Confirmation { slot, case, spec, first: result }.confirm();
}

struct Confirmation<'a, 's> {
    slot: &'a mut Slot<'s>,
    case: &'a Case,
    spec: &'a Spec,
    /// The result of the first run, which also collects the findings of the others.
    first: &'a mut CaseResult,
}

impl Confirmation<'_, '_> {
    fn confirm(&mut self) {
        let records = self.first.to_confirm.snapshots.iter().any(|it| it.change.is_some());
        let mut unconfirmed = self.first.to_confirm.candidates.take();
        for filler in Filler::OTHERS {
            let is_passing = self.first.status() == Status::Pass;
            // A failed case's saved files must be confirmed too. A timeout is too slow to repeat.
            let leaves_files = matches!(self.first.status(), Status::Fail | Status::Crash)
                && self.first.to_confirm.saved.iter().any(|saved| saved.lasting_path.is_some());
            if !(is_passing || leaves_files) || unconfirmed.is_none() && !records {
                return;
            }
            let mut other = self.run(filler, unconfirmed.unwrap_or_default());
            unconfirmed = other.to_confirm.candidates.take();
            self.compare_saved(filler, &other);
            if is_passing {
                self.adopt_findings(filler, other);
            }
        }
    }

    fn run(&mut self, filler: Filler, candidates: UnwrittenCandidates) -> CaseResult {
        let blessing = self.slot.options.bless.then(|| self.first.to_confirm.snapshots.clone());
        let blessing = blessing.map(Blessing::Confirm);
        let (info, artifacts) = (self.first.info.clone(), self.first.artifacts.take());
        let mut result = CaseResult { info, artifacts, ..CaseResult::default() };
        let variation = &Variation { filler, candidates, blessing, is_repeated: true };
        self.slot.attempt(CaseRun { case: self.case, spec: self.spec, variation }, &mut result);
        self.first.artifacts = result.artifacts.take();
        result
    }

    /// Adds the new findings of the run with `filler` to those of the first run, which passed.
    fn adopt_findings(&mut self, filler: Filler, other: CaseResult) {
        if other.status() == Status::Pass {
            let moves = other.diagnostics.into_iter().filter(|it| it.is(Code::RunMoved));
            return self.first.diagnostics.extend(moves);
        }
        let note = other.status().is_failure().then(|| {
            let message = format!(
                "it passes with poison in unwritten memory, and not with {filler}: so its result \
                 depends on memory that nothing wrote, or varies from run to run"
            );
            Diagnostic::note(Code::RunUnconfirmed, message).help(HELP)
        });
        let prefix = format!("with {filler} in unwritten memory, ");
        let known = self.first.diagnostics.clone();
        let new = other.diagnostics.into_iter().filter(|finding| !known.contains(finding));
        let new = new.map(|it| if it.is_error() { it.prefixed(&prefix) } else { it });
        self.first.diagnostics.extend(new.chain(note));
    }

    /// Fails the case for each saved file that `filler` changes. Such a file is removed, and so is
    /// one that the `other` run did not get as far as saving.
    fn compare_saved(&mut self, filler: Filler, other: &CaseResult) {
        for saved in std::mem::take(&mut self.first.to_confirm.saved) {
            let is_saved_again = other.to_confirm.saved.iter().any(|it| it.action == saved.action);
            if other.to_confirm.saved.contains(&saved)
                || is_saved_again && !self.depends_on_filler(filler, &saved)
            {
                self.first.to_confirm.saved.push(saved);
                continue;
            }
            if is_saved_again {
                let message = format!("the saved values change with {filler} in unwritten memory");
                let error = Diagnostic::error(Code::ExpectNeverWritten, message);
                self.first.diagnostics.push(error.at(&saved.span).help(HELP));
            }
            if let Some(path) = &saved.lasting_path {
                let reader = self.slot.options.reads.reader_against_save(path);
                let outcome = match output::remove(path, Kind::Saved, reader) {
                    Ok(true) => "was removed".to_owned(),
                    Ok(false) => continue,
                    Err(refusal) => format!("was not removed: {refusal}"),
                };
                let message =
                    format!("{} may hold unwritten memory, and {outcome}", path.display());
                let note = Diagnostic::note(Code::RunUnconfirmed, message).at(&saved.span);
                self.first.diagnostics.push(note);
            }
        }
    }

    /// Whether runs with poison always save these same bytes, and runs with `filler` never do. This
    /// spares files of timings or atomic sums, which differ from run to run whatever the filler.
    fn depends_on_filler(&mut self, filler: Filler, saved: &SavedFile) -> bool {
        let mut comes_back =
            |filler| self.run(filler, UnwrittenCandidates::new()).to_confirm.saved.contains(saved);
        (0..CONTROL_RUNS).all(|_| comes_back(Filler::Poison) && !comes_back(filler))
    }
}

const HELP: &str = "give each buffer that a kernel reads an `init`, and set shared memory and locals \
                    before they are read; on the CPU device, `--sanitize` finds most such reads";
