//! What the main process and a worker say to each other. Both are the same binary.

pub mod channel;
pub mod handover;
pub mod in_flight;
pub mod scripts;
mod sites;
mod snapshot;
mod stale_files;
pub mod texts;
pub mod timeline;
mod visible_gpus;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use channel::Inbox;
pub use handover::Surroundings;
pub use in_flight::Board;
pub use scripts::{is_program, is_script, is_systems};
pub use sites::{Sites, allows};
pub use snapshot::{Blessing, Snapshot};
pub use stale_files::Namesake;
pub use texts::Parts;
pub use timeline::{Arrow, Slice, Timeline, Track, now};
pub use visible_gpus::{CUDA_DEVICES, Filter, HIP_DEVICES, ROCR_DEVICES};

use crate::check::Suspects;
use crate::device::Unavailable;
use crate::diagnostic::{Diagnostic, Span};
use crate::export::{Exported, Language};
use crate::llvm_profile::Coverage;
use crate::module::Kernel;
use crate::plan::Outline;
use crate::scenario::{Machine, TextCheck};
use crate::spec::{Case, Mode, StepOutcome};
use crate::supervisor::{SavedFile, Variation};
use crate::target::Target;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Job(Box<Job>),
    /// Announce the machine again, with the settings of these devices, or of all.
    Describe(Vec<usize>),
    /// Announce the machine again, if these devices answer.
    Probe(Vec<usize>),
    /// The answer to a claim: the most that other cases may take of any of those GPUs' memory.
    Granted {
        promised: u64,
    },
    /// The answer to `WhoReads`.
    Reader(Option<String>),
    /// Leave through the runtime's own teardown.
    Exit,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub case: Case,
    pub task: Task,
    pub devices: Option<usize>,
    /// Which of the case's rounds this is.
    pub round: usize,
    /// The case's `${tmp}`.
    pub scratch: PathBuf,
    /// The built suite: to fill for `Task::Build`, and else to use in place of compilers.
    pub built: Option<PathBuf>,
    /// What `Task::Build` is for.
    pub targets: Vec<Target>,
    /// In place of the spec's own.
    pub mode: Option<Mode>,
    /// Whether buffers get guards and poison.
    pub guards: bool,
    /// Whether to send a `Timeline` of the steps.
    pub trace: bool,
    /// Whether to instrument every module, and send the `Coverage`.
    pub coverage: bool,
    /// Whether to check every access that kernels make.
    pub sanitize: bool,
    /// The GPU to start on, if GPUs must be claimed before they are used.
    pub home: Option<usize>,
    /// Whether to send what only a report shows: the start of the plan, and the compilers.
    pub is_recorded: bool,
    /// Whether to send the files that the case depends on.
    pub is_watched: bool,
    /// The folder for the buffers of checks that fail.
    pub evidence: Option<PathBuf>,
    pub variation: Variation,
}

/// A case's use of GPUs. It lasts until the case ends, or makes another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub gpus: Vec<usize>,
    /// Of each one's memory.
    pub bytes: u64,
    pub is_exclusive: bool,
}

/// How far to take a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    /// As far as its kernels' signatures, which it sends.
    Draft,
    /// As far as its plan.
    Check,
    /// As `Check`, and send the plan's outline.
    Plan,
    /// As `Check`, and send the case as a program.
    Export(Option<Language>),
    /// Only compile its modules, for other machines.
    Build,
    Run,
}

/// A worker says these as it goes, so that its death loses none of them.
#[derive(Serialize, Deserialize)]
pub enum Message {
    Ready(Result<Machine, Unavailable>),
    Stage(Stage),
    /// How many times the case must run: once for each copy of a step that must fault.
    Rounds(usize),
    Outline(Outline),
    Exported(Exported),
    /// The name and version of one that the case uses.
    Compiler(String),
    /// Files that it depends on.
    Inputs(Vec<PathBuf>),
    /// Files that it checks as text, and may write itself.
    TextFiles(Vec<PathBuf>),
    /// What the case's programs may run or read, and may also write.
    ProgramFiles(Vec<PathBuf>),
    /// Files to compare once the case is over.
    Namesakes(Vec<Namesake>),
    /// Asks which case of the run reads a file. The worker waits for the answer.
    WhoReads(PathBuf),
    Kernels(Vec<Kernel>),
    Snapshot(Snapshot),
    Saved(SavedFile),
    /// A pass would need another run to confirm it, with these further suspects.
    Unconfirmed(Suspects),
    /// The worker waits for the answer.
    Claim(Claim),
    Briefing(Box<Briefing>),
    Finding(Diagnostic),
    /// How many bytes of stdout and stderr there were when this check was due.
    /// For a file, it says that the worker has judged it.
    Mark {
        check: usize,
        lengths: [u64; 2],
    },
    /// From the first step's submission to the last one's completion.
    StepsTook(Duration),
    Timeline(Timeline),
    /// All that this round has counted so far.
    Coverage(Coverage),
    Finished(Ending),
    /// After `Finished`, for each call at exit that returns.
    ExitCallMade,
    /// A wrapped worker's last: its teardown is over. Its exit status is the wrapper's to keep.
    Left,
}

/// What a worker is busy with, in case it never ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    /// Follows "while": `compiling the module`.
    pub doing: String,
    pub span: Option<Span>,
    /// When it began, on the timeline's clock.
    pub since: Duration,
}

impl Stage {
    /// One that begins now.
    pub fn new(doing: impl Into<String>, span: Option<&Span>) -> Self {
        Self { doing: doing.into(), span: span.cloned(), since: now() }
    }
}

/// What the main process needs to finish judging a case by itself.
#[derive(Default, Serialize, Deserialize)]
pub struct Briefing {
    /// The physical device under each logical one that the case uses.
    pub ordinals: Vec<usize>,
    pub sites: Sites,
    /// The checks of output and of files, by their index among all checks.
    pub texts: Vec<(usize, TextCheck)>,
    pub exit_calls: usize,
    /// The site of the last step and how it must fail, if nothing after it needs a device.
    pub last_failure: Option<(usize, Vec<StepOutcome>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// All that was due has been done. An expected device error leaves the worker `spent`.
    Complete { spent: bool },
    /// It ended in the fault that it expects.
    Faulted,
    /// It was turned down before any of it reached a device.
    Refused,
    /// A finding cut it short as it ran.
    Abandoned,
}
