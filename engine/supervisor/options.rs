//! The options of one command, which apply to all of its cases.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::{Judging, Wrapper};
use crate::protocol::{CaseOptions, Task};
use crate::suite::Reads;
use crate::target::BackendChoice;

#[derive(Default)]
pub struct Options {
    /// The options that are sent to the worker with each case. Only the main process uses the rest.
    pub case: CaseOptions,
    pub backend: BackendChoice,
    /// How many cases run at once.
    pub jobs: Option<NonZeroUsize>,
    /// Whether each case gets a new worker.
    pub isolate: bool,
    /// Overrides each spec's `timeout`.
    pub timeout: Option<Duration>,
    /// The command that each case's worker runs under.
    pub wrapper: Option<Wrapper>,
    /// The folder in which cases get folders of their own.
    pub artifacts: PathBuf,
    /// Whether a case that fails leaves its output and its buffers in its folder.
    pub keeps_failures: bool,
    /// Whether to record snapshots.
    pub bless: bool,
    /// The files that the run reads, which no `save` and no snapshot may replace.
    pub reads: Reads,
    pub judging: Judging,
    /// Whether to start no more cases once one has failed the run.
    pub fail_fast: bool,
    /// The flags for the command that reruns a case, other than `--backend` and `--set`.
    pub rerun_flags: Vec<OsString>,
}

impl Options {
    /// Options that take the same cases, on the same devices, only as far as `hipscen check` does.
    pub fn for_check(&self) -> Self {
        let CaseOptions { devices, mode, no_guards, is_watched, .. } = self.case;
        // A build writes its folder, which a check would try to read.
        let built = self.case.built.clone().filter(|_| self.case.task != Task::Build);
        let check = CaseOptions::of(Task::Check);
        let case = CaseOptions { devices, built, mode, no_guards, is_watched, ..check };
        Self { case, backend: self.backend, timeout: self.timeout, ..Self::default() }
    }
}
