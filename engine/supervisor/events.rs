//! The one stream of events that feeds every reporter.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use crate::check::Suspects;
use crate::diagnostic::{Diagnostic, Status};
use crate::export::Exported;
use crate::llvm_profile::Coverage;
use crate::module::Kernel;
use crate::plan::Outline;
use crate::protocol::{SavedFile, Snapshot, Timeline};
use crate::scenario::Machine;
use crate::spec::SourceFile;
use crate::suite::Suite;

pub enum Event<'a> {
    /// `machine` is `None` if no case needed a backend, or none is usable.
    Started {
        machine: Option<&'a Machine>,
        suite: &'a Suite,
    },
    /// A finding on the run itself, and on no one case.
    Problem(&'a Diagnostic),
    CaseFinished(&'a CaseResult),
    Finished {
        elapsed: Duration,
    },
}

#[derive(Default)]
pub struct CaseResult {
    /// Its place in the suite.
    pub position: usize,
    pub id: String,
    /// Its spec.
    pub path: Option<Arc<Path>>,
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
    pub exported: Option<Exported>,
    /// Empty unless the run is traced.
    pub timeline: Timeline,
    /// Of all its rounds, if any gave counts.
    pub coverage: Option<Coverage>,
    /// Its place among those that ran at once.
    pub worker: usize,
    /// The folder that keeps its files, if it has one.
    pub artifacts: Option<PathBuf>,
    /// How often it was tried, retries and repeats included.
    pub attempts: usize,
    /// Those that it used, if the run is recorded.
    pub compilers: IndexSet<String>,
    /// The files that it depends on besides its spec's, if the run is watched.
    pub inputs: IndexSet<PathBuf>,
    /// The files that it checks as text, if the run is watched. It may have written them itself.
    pub text_files: IndexSet<PathBuf>,
    /// What its programs may run or read, and may also write.
    pub program_files: IndexSet<PathBuf>,
    /// Those of its module, if the task is a draft.
    pub kernels: Vec<Kernel>,
    /// What its snapshots should hold, if the run blesses.
    pub snapshots: Vec<Snapshot>,
    /// The files that its `save` steps wrote.
    pub saved: Vec<SavedFile>,
    /// Present if its result may depend on unwritten memory.
    pub unconfirmed: Option<Suspects>,
    /// Whether a round ended before all was done, if only by a fault that it expects.
    pub has_faulted: bool,
    /// A shell command that runs just this case, if it has gone wrong.
    pub rerun: Option<String>,
}

impl CaseResult {
    pub fn status(&self) -> Status {
        let statuses = self.diagnostics.iter().map(Diagnostic::status);
        statuses.max().unwrap_or(Status::Pass)
    }

    /// Whether it keeps the run from passing.
    pub fn is_red(&self) -> bool {
        self.status().is_red(self.diagnostics.iter().any(Diagnostic::is_error))
    }

    /// Whether two of its logical devices were one GPU.
    pub fn shares_a_gpu(&self, machine: &Machine) -> bool {
        let repeats = |at: usize| self.ordinals[..at].contains(&self.ordinals[at]);
        !machine.is_cpu() && (0..self.ordinals.len()).any(repeats)
    }
}
