//! A suite's cases to workers, and their results to events.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::process::{Interrupt, Worker};
use super::protocol::{Job, Task};
use super::supervise::{cancelled, supervise};
use super::{BackendChoice, BackendName, CaseResult, Entry, Event, Status, Suite};
use crate::diagnostic::Diagnostic;
use crate::spec::{Case, Mode, Spec};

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
    pub targets: Vec<String>,
    /// In place of each spec's own.
    pub mode: Option<Mode>,
    /// Whether buffers get guards and poison.
    pub guards: bool,
    /// Whether each result gets its timeline.
    pub trace: bool,
    /// Whether every module is instrumented, and each result gets its coverage.
    pub coverage: bool,
}

impl Options {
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
        }
    }
}

/// Every entry of the suite gets one `CaseFinished`, whatever happens.
pub fn run(suite: &Suite, options: &Options, interrupt: &Interrupt, emit: &mut dyn FnMut(Event)) {
    let began = Instant::now();
    let has_cases = suite.entries.iter().any(|entry| matches!(entry, Entry::Case(..)));
    let started = has_cases.then(|| options.backend.start(interrupt));
    let machine = started.as_ref().and_then(|started| Some(&started.as_ref().ok()?.2));
    emit(Event::Started { machine, cases: suite.entries.len() });
    suite.problems.iter().for_each(|problem| emit(Event::Problem(problem)));

    let mut finish = |result: CaseResult| emit(Event::CaseFinished(&result));
    let unusable = match started {
        Some(Ok((backend, worker, machine))) => {
            // Cases on one GPU would disturb each other's memory and timing.
            let natural = std::thread::available_parallelism().ok().filter(|_| machine.is_cpu());
            let jobs = options.jobs.or(natural).map_or(1, NonZeroUsize::get);
            Pool { suite, options, interrupt, backend, next: AtomicUsize::new(0) }.drain(
                jobs,
                worker,
                &mut finish,
            );
            None
        }
        other => {
            let unusable = other.and_then(Result::err).filter(|_| !interrupt.is_raised());
            let reason = unusable.clone().unwrap_or_else(cancelled);
            for (position, entry) in suite.entries.iter().enumerate() {
                finish(result_of(position, entry, |_, _, result| {
                    result.diagnostics.push(reason.clone())
                }));
            }
            unusable
        }
    };
    unusable.iter().for_each(|problem| emit(Event::Problem(problem)));
    emit(Event::Finished { elapsed: began.elapsed() });
}

/// `judge` fills in the result of an entry that is a case.
fn result_of(
    position: usize,
    entry: &Entry,
    judge: impl FnOnce(&Case, &Spec, &mut CaseResult),
) -> CaseResult {
    let blank = CaseResult { position, ..CaseResult::default() };
    match entry {
        Entry::Invalid { id, diagnostics } => {
            CaseResult { id: id.clone(), diagnostics: diagnostics.clone(), ..blank }
        }
        Entry::Case(case, spec) => {
            let Case { id, description, tags, files, .. } = &**case;
            let (id, description, tags) = (id.clone(), description.clone(), tags.clone());
            let mut result =
                CaseResult { id, description, tags, files: Arc::clone(files), ..blank };
            judge(case, spec, &mut result);
            result
        }
    }
}

struct Pool<'a> {
    suite: &'a Suite,
    options: &'a Options,
    interrupt: &'a Interrupt,
    backend: BackendName,
    next: AtomicUsize,
}

impl Pool<'_> {
    fn drain(&self, jobs: usize, first: Worker, finish: &mut dyn FnMut(CaseResult)) {
        let (sender, results) = mpsc::channel();
        let mut first = Some(first);
        std::thread::scope(|scope| {
            for _ in 0..jobs.min(self.suite.entries.len()) {
                let (sender, warm) = (sender.clone(), first.take());
                scope.spawn(move || self.work(warm, &sender));
            }
            drop(sender);
            results.into_iter().for_each(finish);
        });
    }

    fn work(&self, mut warm: Option<Worker>, results: &mpsc::Sender<CaseResult>) {
        loop {
            let position = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(entry) = self.suite.entries.get(position) else { return };
            _ = results.send(result_of(position, entry, |case, spec, result| {
                let began = Instant::now();
                if let Err(error) = self.all_rounds(case, spec, &mut warm, result) {
                    result.diagnostics.push(if self.interrupt.is_raised() {
                        cancelled()
                    } else {
                        error
                    });
                }
                result.elapsed = began.elapsed();
            }));
        }
    }

    fn all_rounds(
        &self,
        case: &Case,
        spec: &Spec,
        warm: &mut Option<Worker>,
        result: &mut CaseResult,
    ) -> Result<(), Diagnostic> {
        let mut round = 0;
        loop {
            self.attempt(case, spec, round, warm, result)?;
            round += 1;
            if round >= result.rounds
                || result.status() != Status::Pass
                || self.options.task != Task::Run
            {
                return Ok(());
            }
        }
    }

    fn attempt(
        &self,
        case: &Case,
        spec: &Spec,
        round: usize,
        warm: &mut Option<Worker>,
        result: &mut CaseResult,
    ) -> Result<(), Diagnostic> {
        if self.interrupt.is_raised() {
            return Err(cancelled());
        }
        let Options { task, devices, isolate, timeout, mode, guards, trace, .. } = *self.options;
        let scratch = tempfile::Builder::new().prefix("hipscen-").tempdir().map_err(|error| {
            Diagnostic::error("run::system", format!("cannot make a scratch folder: {error}"))
                .help("point TMPDIR at a folder that can be written")
        })?;
        let mut case = case.clone();
        case.constants.set_folder("tmp", scratch.path());
        case.timeout = timeout.unwrap_or(case.timeout);
        case.isolate |= isolate;

        let environment = case.environment(spec)?;
        let fits =
            |worker: &mut Worker| environment.is_empty() && (worker.is_fresh || !case.isolate);
        let worker = match warm.take_if(fits) {
            Some(worker) => worker,
            None => self.start_worker(&case, &environment)?,
        };
        let (built, targets) = (self.options.built.clone(), self.options.targets.clone());
        let job = Job {
            case,
            task,
            devices,
            round,
            scratch: scratch.path().to_owned(),
            built,
            targets,
            mode,
            guards,
            trace,
            coverage: self.options.coverage,
        };
        if let Some(worker) = supervise(worker, job, result) {
            *warm = Some(worker);
        }
        Ok(())
    }

    fn start_worker(
        &self,
        case: &Case,
        environment: &[(String, Option<String>)],
    ) -> Result<Worker, Diagnostic> {
        let started = Worker::start(self.backend, environment, self.interrupt);
        started.map(|(worker, _)| worker).map_err(|unavailable| {
            let when = if environment.is_empty() { "again" } else { "under this spec's [env]" };
            let message = format!("{} did not start {when}: {unavailable}", self.backend.name());
            Diagnostic::error("run::no_worker", message).at(&case.start()).help(unavailable.help)
        })
    }
}
