//! What a run is asked to do.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::{Judging, Wrapper};
use crate::protocol::Task;
use crate::spec::Mode;
use crate::suite::Reads;
use crate::target::{BackendChoice, Target};

pub struct Options {
    pub task: Task,
    pub backend: BackendChoice,
    pub devices: Option<usize>,
    pub jobs: Option<NonZeroUsize>,
    pub isolate: bool,
    /// In place of each spec's own.
    pub timeout: Option<Duration>,
    /// A folder of modules that are built ahead of time.
    pub built: Option<PathBuf>,
    /// What to build them for.
    pub targets: Vec<Target>,
    /// In place of each spec's own.
    pub mode: Option<Mode>,
    /// Whether buffers get guards and poison.
    pub guards: bool,
    /// Whether each result gets its timeline.
    pub trace: bool,
    /// Whether every module is instrumented, and each result gets its coverage.
    pub coverage: bool,
    /// Whether every access that kernels make is checked.
    pub sanitize: bool,
    /// What each case's worker runs under.
    pub wrapper: Option<Wrapper>,
    /// The folder to make cases' folders in.
    pub artifacts: PathBuf,
    /// Whether a case that fails leaves its output and its buffers there.
    pub keeps_failures: bool,
    /// Whether results get what only a report shows.
    pub is_recorded: bool,
    /// Whether results get the files that they depend on.
    pub is_watched: bool,
    /// Whether snapshots are recorded.
    pub bless: bool,
    /// The files that no `save` and no snapshot may replace.
    pub reads: Reads,
    pub judging: Judging,
    /// Whether no case starts once one is red.
    pub fail_fast: bool,
    /// The flags that a case needs to run again as it does now, but for the backend and `--set`.
    pub rerun_flags: Vec<OsString>,
}

impl Options {
    /// Those that take the same cases, on the same devices, only as far as `hipscen check` does.
    pub fn for_check(&self) -> Self {
        let Self { backend, devices, timeout, mode, guards, is_watched, .. } = *self;
        // A build fills its folder, where a check would read it.
        let built = self.built.clone().filter(|_| self.task != Task::Build);
        Self {
            devices,
            timeout,
            built,
            mode,
            guards,
            is_watched,
            ..Self::new(Task::Check, backend)
        }
    }

    /// With nothing asked for but the task.
    pub fn new(task: Task, backend: BackendChoice) -> Self {
        Self {
            task,
            backend,
            devices: None,
            jobs: None,
            isolate: false,
            timeout: None,
            built: None,
            targets: Vec::new(),
            mode: None,
            guards: true,
            trace: false,
            coverage: false,
            sanitize: false,
            wrapper: None,
            artifacts: PathBuf::new(),
            keeps_failures: false,
            is_recorded: false,
            is_watched: false,
            bless: false,
            reads: Reads::default(),
            judging: Judging::default(),
            fail_fast: false,
            rerun_flags: Vec::new(),
        }
    }
}
