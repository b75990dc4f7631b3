//! The result of one case, which the supervisor's modules fill in and the reporters read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use crate::check::UnwrittenCandidates;
use crate::diagnostic::{Code, Diagnostic, Status};
use crate::export::Exported;
use crate::llvm_profile::Coverage;
use crate::module::Kernel;
use crate::plan::PlanView;
use crate::protocol::{SavedFile, Snapshot, Timeline};
use crate::scenario::Machine;
use crate::spec::SourceFile;
use crate::suite::Entry;

#[derive(Default)]
pub struct CaseResult {
    pub info: CaseInfo,
    /// The findings, from which the case's status follows.
    pub diagnostics: Vec<Diagnostic>,
    pub output: TaskOutput,
    pub elapsed: Duration,
    /// How often the case was tried, retries and repeats included.
    pub attempts: usize,
    /// The number of the slot (one of the `--jobs` threads) that ran the case.
    pub slot: usize,
    /// The folder that keeps the case's files, if it has one.
    pub artifacts: Option<PathBuf>,
    /// A shell command that runs just this case, if it has gone wrong.
    pub rerun: Option<String>,
    pub last_attempt: Attempt,
    pub to_confirm: ToConfirm,
    pub watched: WatchedFiles,
    pub report_data: ReportData,
}

/// What the suite says of a case before it runs.
#[derive(Clone, Default)]
pub struct CaseInfo {
    /// The case's index among the suite's entries.
    pub position: usize,
    pub id: String,
    /// The path of the case's spec.
    pub path: Option<Arc<Path>>,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// The text of the spec and its fragments, which diagnostics point into.
    pub files: Arc<[SourceFile]>,
}

/// What the worker's `Task` gave, besides diagnostics.
#[derive(Default)]
pub enum TaskOutput {
    #[default]
    Nothing,
    /// For `hipscen new`.
    Kernels(Vec<Kernel>),
    /// The whole plan for `hipscen plan`, or its first steps for a run that writes a report.
    Plan(PlanView),
    /// For `hipscen export`.
    Program(Exported),
}

/// How one attempt at a case went, over all of its rounds. A round is one run of the case: a step
/// that must fault needs a round for each device that it is on, since a fault ends the run.
#[derive(Default)]
pub struct Attempt {
    /// How many rounds the case needs, once a worker has said. See `Message::Rounds`.
    pub rounds: usize,
    /// The physical device under each logical device that the case used.
    pub ordinals: Vec<usize>,
    /// Whether a round ended early, even by a fault that the case expects.
    pub has_faulted: bool,
    /// The time from the first step's submission to the last step's completion.
    pub steps_took: Option<Duration>,
}

/// What must be shown not to depend on unwritten memory. See `confirm`.
#[derive(Default)]
pub struct ToConfirm {
    /// Present if the verdict may depend on unwritten memory.
    pub candidates: Option<UnwrittenCandidates>,
    /// The files that `save` steps wrote.
    pub saved: Vec<SavedFile>,
    /// What the snapshots should hold, under `--bless`.
    pub snapshots: Vec<Snapshot>,
}

/// The files that a case depends on besides its spec. Empty unless `CaseOptions::is_watched`.
#[derive(Default)]
pub struct WatchedFiles {
    /// Files that the case only reads.
    pub inputs: IndexSet<PathBuf>,
    /// Files that the case checks as text, and may have written itself.
    pub text_files: IndexSet<PathBuf>,
    /// Files that the case's programs may run or read, and may also write.
    pub program_files: IndexSet<PathBuf>,
}

/// What the reports of a run ask for, gathered over all of a case's attempts and rounds.
#[derive(Default)]
pub struct ReportData {
    /// Empty without `--trace`.
    pub timeline: Timeline,
    /// `None` if no round gave counts.
    pub coverage: Option<Coverage>,
    /// The name and version of each compiler that was used.
    pub compilers: IndexSet<String>,
}

impl CaseResult {
    /// The result of an entry that has not run. An invalid spec already has its diagnostics.
    pub fn blank(position: usize, entry: &Entry) -> Self {
        let (id, path) = (entry.id().to_owned(), Some(Arc::clone(entry.path())));
        let info = CaseInfo { position, id, path, ..CaseInfo::default() };
        let (info, diagnostics) = match entry {
            Entry::Invalid { diagnostics, .. } => (info, diagnostics.clone()),
            Entry::Case(case, _) => {
                let (description, tags) = (case.description.clone(), case.tags.clone());
                (CaseInfo { description, tags, files: Arc::clone(&case.files), ..info }, Vec::new())
            }
        };
        Self { info, diagnostics, ..Self::default() }
    }

    pub fn status(&self) -> Status {
        let statuses = self.diagnostics.iter().map(Diagnostic::status);
        statuses.max().unwrap_or(Status::Pass)
    }

    /// Whether the case keeps the run from passing.
    pub fn fails_run(&self) -> bool {
        self.status().fails_run(self.diagnostics.iter().any(Diagnostic::is_error))
    }

    pub fn plan(&self) -> Option<&PlanView> {
        if let TaskOutput::Plan(plan) = &self.output { Some(plan) } else { None }
    }

    /// Whether two of the case's logical devices were the same GPU.
    pub fn shares_a_gpu(&self, machine: &Machine) -> bool {
        let ordinals = &self.last_attempt.ordinals;
        !machine.is_cpu() && (0..ordinals.len()).any(|at| ordinals[..at].contains(&ordinals[at]))
    }
}

/// The error of a case that an interrupt kept from finishing.
pub fn cancelled() -> Diagnostic {
    Diagnostic::error(Code::RunCancelled, "the run was interrupted before this case finished")
        .help("run it again")
}

/// Removes duplicate findings. Each device's copy of a check may report the same thing, and so may
/// two inspections of one guard (the known bytes beside a buffer).
pub fn drop_repeats(findings: &mut Vec<Diagnostic>) {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.code, finding.message.clone(), finding.span.clone()))
    });
}
