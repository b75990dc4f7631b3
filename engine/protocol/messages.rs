//! The requests that the main process sends to a worker, and the messages that come back.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Job, Sites, Snapshot, Stage, StaleFileCheck, Timeline};
use crate::check::UnwrittenCandidates;
use crate::device::Unavailable;
use crate::diagnostic::{Diagnostic, Span};
use crate::export::Exported;
use crate::llvm_profile::Coverage;
use crate::module::Kernel;
use crate::plan::PlanView;
use crate::scenario::{Machine, TextCheck};
use crate::spec::StepOutcome;

/// From the main process to a worker.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Job(Box<Job>),
    /// Send `Ready` again, with the settings of these devices, or of all if the list is empty.
    Describe(Vec<usize>),
    /// Test that these devices still work, and send `Ready` again with the result.
    Probe(Vec<usize>),
    /// Answers `Claim`. Other cases may take up to `promised` bytes on any of the claimed GPUs.
    Granted {
        promised: u64,
    },
    /// Answers `WhoReads`, with the case that reads the file if there is one.
    Reader(Option<String>),
    /// Exit normally, so that the runtime's own teardown runs.
    Exit,
}

/// From a worker to the main process. Each is sent as soon as it is known, so a crash loses none.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// A worker's first message: its runtime and devices, or why the backend cannot be used.
    Ready(Result<Machine, Unavailable>),
    Stage(Stage),
    /// How many times the case must run. A fault ends a run, so a step that must fault needs one
    /// run, or round, for each device that it is on.
    Rounds(usize),
    PlanView(PlanView),
    Exported(Exported),
    Kernels(Vec<Kernel>),
    /// The name and version of a compiler that the case uses.
    Compiler(String),
    /// Files that the case only reads.
    Inputs(Vec<PathBuf>),
    /// Files that the case checks as text, and may have written itself.
    TextFiles(Vec<PathBuf>),
    /// Files that the case's programs may run or read, and may also write.
    ProgramFiles(Vec<PathBuf>),
    /// Pairs of files for the main process to compare once the case is over.
    StaleFileChecks(Vec<StaleFileCheck>),
    /// Asks which case of the run reads a file. The worker waits for `Request::Reader`.
    WhoReads(PathBuf),
    Snapshot(Snapshot),
    Saved(SavedFile),
    /// The result may depend on unwritten memory, so another run must confirm it.
    Unconfirmed(UnwrittenCandidates),
    /// Asks for GPUs. The worker waits for `Request::Granted`.
    Claim(Claim),
    CaseManifest(Box<CaseManifest>),
    Finding(Diagnostic),
    /// A check of text has come due, when stdout and stderr had these lengths in bytes.
    /// If the check is of a file, the worker has already judged it.
    TextCheckDue {
        check: usize,
        lengths: [u64; 2],
    },
    /// The time from the first step's submission to the last step's completion.
    StepsTook(Duration),
    Timeline(Timeline),
    /// This round's coverage counts so far, which replace any that it sent before.
    Coverage(Coverage),
    Finished(Ending),
    /// Follows `Finished`, once for each `call` at exit that has returned.
    ExitCallMade,
    /// A worker under `--wrapper` has finished its teardown. Only the wrapper sees its exit status.
    Left,
}

/// The error in `Message::Ready` for a backend that is installed and does not work.
pub fn broken_backend(reason: String, help: &str) -> Unavailable {
    Unavailable { broken: true, reason, help: help.to_owned() }
}

/// A case's request to use GPUs. It holds until the case ends, or makes another claim.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub gpus: Vec<usize>,
    /// The memory that the case needs on each of the GPUs.
    pub bytes: u64,
    pub is_exclusive: bool,
}

/// A file that a `save` step has written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedFile {
    pub action: usize,
    pub span: Span,
    /// `None` if the file is in `${tmp}`, and so does not outlast the case.
    pub lasting_path: Option<PathBuf>,
    pub hash: [u8; 32],
}

/// Sent before any step runs: all that the main process needs to judge a case whose worker dies.
#[derive(Default, Serialize, Deserialize)]
pub struct CaseManifest {
    /// The physical device under each logical device that the case uses.
    pub ordinals: Vec<usize>,
    pub sites: Sites,
    /// The checks of output and of files, each with its index among all checks.
    pub texts: Vec<(usize, TextCheck)>,
    /// How many `call`s are to be made as the worker exits.
    pub exit_calls: usize,
    /// The last step's index in `sites`, and how it must fail, if nothing after it needs a device.
    pub last_failure: Option<(usize, Vec<StepOutcome>)>,
}

/// How a job ended, if its worker lived to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// Every step and check was done. After an expected device error, the worker is `spent`: it
    /// must not take another case.
    Complete { spent: bool },
    /// The case ended in the fault that it expects.
    Faulted,
    /// The case was invalid or skipped, and none of it reached a device.
    Refused,
    /// A diagnostic, such as an error, stopped the case while it ran.
    Abandoned,
}
