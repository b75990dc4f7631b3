//! A job: one run of one case, as the main process asks a worker for it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Blessing;
use crate::check::UnwrittenCandidates;
use crate::scenario::Filler;
use crate::spec::{Case, Mode};
use crate::target::{Target, Vendor};

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub case: Case,
    pub options: CaseOptions,
    pub variation: Variation,
    /// Which run this is, from 0, of a case that needs one per faulting device: `Message::Rounds`.
    pub round: usize,
    /// The case's own temporary folder, which a spec calls `${tmp}`.
    pub scratch: PathBuf,
    /// The GPU to start on. If it is given, the worker must claim GPUs before it uses them.
    pub first_gpu: Option<usize>,
    /// The folder in which to save the buffers of checks that fail.
    pub mismatch_folder: Option<PathBuf>,
}

/// The options of a command that a worker needs. They are the same for all of the command's cases.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CaseOptions {
    pub task: Task,
    /// The number of logical devices, if `--devices` gives it.
    pub devices: Option<usize>,
    /// A built suite's folder. `Task::Build` fills it, and other tasks take modules from it.
    pub built: Option<PathBuf>,
    /// The targets that `Task::Build` compiles for.
    pub targets: Vec<Target>,
    /// Overrides the spec's `mode`.
    pub mode: Option<Mode>,
    /// Whether to leave out the guard bytes around buffers, and the pattern in unwritten buffers.
    pub no_guards: bool,
    /// Whether to send a `Timeline` of the steps.
    pub trace: bool,
    /// Whether to instrument every module, and send the `Coverage`.
    pub coverage: bool,
    /// Whether to check every memory access that kernels make.
    pub sanitize: bool,
    /// Whether to send what only a report shows: the start of the plan, and the compilers.
    pub is_recorded: bool,
    /// Whether to send the paths of the files that the case depends on.
    pub is_watched: bool,
}

impl CaseOptions {
    /// The defaults for everything but the task.
    pub fn of(task: Task) -> Self {
        Self { task, ..Self::default() }
    }
}

/// How far to take a case, and what to send back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// Compile it and send its kernels' signatures, for `hipscen new`.
    Signatures,
    /// Compile and plan it, and run nothing.
    #[default]
    Check,
    /// As `Check`, and send the plan.
    Plan,
    /// As `Check`, and send the case as a standalone program.
    Export(Option<Vendor>),
    /// Only compile its modules, for other machines.
    Build,
    Run,
}

/// How one run of a case differs from the others. A case runs again with other bytes in unwritten
/// memory, to confirm that its result does not depend on them (see `supervisor::confirm`).
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variation {
    /// The bytes that unwritten memory holds.
    pub filler: Filler,
    /// The buffer elements that the previous run suspected of never being written.
    pub candidates: UnwrittenCandidates,
    /// What to do with snapshots. Present only under `--bless`, which records them.
    pub blessing: Option<Blessing>,
    /// Whether this run only confirms an earlier one, so that nothing but its verdict counts.
    pub is_repeated: bool,
}
