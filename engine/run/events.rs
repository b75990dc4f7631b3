//! The one stream of events that feeds every reporter.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::timeline::Timeline;
use crate::coverage::Coverage;
use crate::diagnostic::Diagnostic;
use crate::plan::{Machine, Outline};
use crate::spec::SourceFile;

pub enum Event<'a> {
    /// `machine` is `None` if no case needed a backend, or none is usable.
    Started {
        machine: Option<&'a Machine>,
        cases: usize,
    },
    /// A fault of the run itself, and of no one case.
    Problem(&'a Diagnostic),
    CaseFinished(&'a CaseResult),
    Finished {
        elapsed: Duration,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Skip,
    Cancelled,
    Fail,
    Timeout,
    Crash,
    Invalid,
}

impl Status {
    /// A finding's code decides what it makes of its case, and the gravest one wins.
    fn of(finding: &Diagnostic) -> Self {
        match (finding.family(), finding.code.rsplit("::").next()) {
            ("skip", _) => Self::Skip,
            _ if !finding.is_error() => Self::Pass,
            ("spec" | "expr" | "plan" | "kernel", _) => Self::Invalid,
            ("backend", _) | ("run", Some("cancelled")) => Self::Cancelled,
            ("run", Some("timeout")) => Self::Timeout,
            ("run", Some("crash")) => Self::Crash,
            _ => Self::Fail,
        }
    }
}

#[derive(Default)]
pub struct CaseResult {
    /// Its place in the suite.
    pub position: usize,
    pub id: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// The text that its diagnostics point into.
    pub files: Arc<[SourceFile]>,
    pub diagnostics: Vec<Diagnostic>,
    pub elapsed: Duration,
    /// How many runs it takes, as far as a worker has said.
    pub rounds: usize,
    pub steps_took: Option<Duration>,
    /// The physical device under each logical one that it used.
    pub ordinals: Vec<usize>,
    pub outline: Option<Outline>,
    /// Empty unless the run is traced.
    pub timeline: Timeline,
    /// Of all its rounds, if any gave counts.
    pub coverage: Option<Coverage>,
    /// Its place among those that ran at once.
    pub worker: usize,
    /// The folder that keeps its files, if it has one.
    pub artifacts: Option<PathBuf>,
}

impl CaseResult {
    pub fn status(&self) -> Status {
        self.diagnostics.iter().map(Status::of).max().unwrap_or(Status::Pass)
    }

    /// Whether two of its logical devices were one GPU.
    pub fn shares_a_gpu(&self, machine: &Machine) -> bool {
        let repeats = |at: usize| self.ordinals[..at].contains(&self.ordinals[at]);
        !machine.is_cpu() && (0..self.ordinals.len()).any(repeats)
    }
}
