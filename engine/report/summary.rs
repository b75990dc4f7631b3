//! Counts a run's cases by status, and works out its exit code.

use std::collections::BTreeMap;

use super::Reporter;
use crate::diagnostic::{Exit, Family, Severity, Status};
use crate::supervisor::Event;

#[derive(Default)]
pub struct Summary {
    pub counts: BTreeMap<Status, usize>,
    gravest: Exit,
}

impl Reporter for Summary {
    fn observe(&mut self, event: &Event) {
        match event {
            Event::Problem(problem) => {
                self.add_problem(Some(problem.code.family()), problem.severity)
            }
            Event::CaseFinished(case) => {
                let families = Vec::from_iter(case.diagnostics.iter().map(|it| it.code.family()));
                self.add_case(case.status(), case.fails_run(), &families);
            }
            Event::Started { .. } | Event::Finished { .. } => {}
        }
    }
}

impl Summary {
    /// Lets an error of the whole run raise the exit code. A later release may have unknown families.
    pub fn add_problem(&mut self, family: Option<Family>, severity: Severity) {
        if severity == Severity::Error {
            self.raise(family.map_or(Exit::Invalid, Family::exit));
        }
    }

    pub fn add_case(&mut self, status: Status, fails_run: bool, families: &[Family]) {
        *self.counts.entry(status).or_default() += 1;
        self.raise(match status {
            _ if families.contains(&Family::Backend) => Exit::BackendUnusable,
            Status::Invalid => Exit::Invalid,
            _ if fails_run => Exit::Failed,
            _ => Exit::Success,
        });
    }

    fn raise(&mut self, exit: Exit) {
        self.gravest = std::cmp::max_by_key(self.gravest, exit, |exit| exit.gravity());
    }

    pub fn exit(&self, may_be_empty: bool) -> Exit {
        let has_run = self.counts.keys().any(|&status| status < Status::Skip);
        match self.gravest {
            Exit::Success if !has_run && !may_be_empty => Exit::NothingRan,
            exit => exit,
        }
    }

    /// The counts as text, such as `3 pass, 1 fail`.
    pub fn tally(&self) -> String {
        let counts = self.counts.iter().map(|(status, count)| format!("{count} {status}"));
        if self.counts.is_empty() { "no cases".into() } else { Vec::from_iter(counts).join(", ") }
    }
}
