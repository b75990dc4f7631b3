//! A suite's cases to workers, and their results to events.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use super::process::{START_TIMEOUT, Worker, temporary_folder};
use super::protocol::{Job, Stage, Task};
use super::supervise::{cancelled, supervise};
use super::timeline::now;
use super::tool::Tool;
use super::{
    BackendName, CaseResult, Entry, Event, Interrupt, Options, Status, Suite, Wrapper, artifacts,
};
use crate::diagnostic::Diagnostic;
use crate::spec::{Case, Environment, Spec};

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
        // The one that found the backend has no wrapper.
        let mut first = Some(first).filter(|_| self.options.wrapper.is_none());
        std::thread::scope(|scope| {
            for place in 0..jobs.min(self.suite.entries.len()) {
                let (sender, warm) = (sender.clone(), first.take());
                scope.spawn(move || self.work(place, warm, &sender));
            }
            drop(sender);
            results.into_iter().for_each(finish);
        });
    }

    fn work(&self, place: usize, mut warm: Option<Worker>, results: &mpsc::Sender<CaseResult>) {
        loop {
            let position = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(entry) = self.suite.entries.get(position) else { return };
            _ = results.send(result_of(position, entry, |case, spec, result| {
                let whole = Stage::new(&case.id, Some(&case.start()));
                result.worker = place;
                if let Err(error) = self.all_rounds(case, spec, &mut warm, result) {
                    result.diagnostics.push(if self.interrupt.is_raised() {
                        cancelled()
                    } else {
                        error
                    });
                }
                let ended = now();
                result.elapsed = ended.saturating_sub(whole.since);
                if self.options.trace {
                    result.timeline.add_stage(whole, ended);
                }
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
        let scratch = temporary_folder().map_err(|error| {
            Diagnostic::error("run::system", format!("cannot make a scratch folder: {error}"))
                .help("point TMPDIR at a folder that can be written")
        })?;
        let mut case = case.clone();
        case.constants.set_folder("tmp", scratch.path());
        case.timeout = timeout.unwrap_or(case.timeout);
        case.isolate |= isolate || self.options.wrapper.is_some();

        let environment = case.environment(spec)?;
        let fits =
            |worker: &mut Worker| environment.is_empty() && (worker.is_fresh || !case.isolate);
        let worker = match warm.take_if(fits) {
            Some(worker) => worker,
            None => {
                let starting = Stage::new("starting the worker", None);
                let started = match &self.options.wrapper {
                    Some(wrapper) => {
                        self.start_wrapped(wrapper, &case, &environment, round, result)
                    }
                    None => self.start_worker(&case, &environment),
                };
                if trace {
                    result.timeline.add_stage(starting, now());
                }
                started?
            }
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
            sanitize: self.options.sanitize,
        };
        if let Some(worker) = supervise(worker, job, result) {
            *warm = Some(worker);
        }
        Ok(())
    }

    fn start_wrapped(
        &self,
        wrapper: &Wrapper,
        case: &Case,
        environment: &Environment,
        round: usize,
        result: &mut CaseResult,
    ) -> Result<Worker, Diagnostic> {
        let folder = match &result.artifacts {
            Some(folder) => folder.join(format!("round-{}", round + 1)),
            None => {
                let folder =
                    artifacts::make_folder(&self.options.artifacts, &case.id).map_err(|error| {
                        Diagnostic::error(
                            "run::system",
                            format!("cannot make the case's folder: {error}"),
                        )
                        .help("give `--artifacts` a folder that can be written")
                    })?;
                result.artifacts.insert(folder).clone()
            }
        };
        let allowance = self.options.timeout.unwrap_or(case.timeout.max(START_TIMEOUT));
        let tool = Tool { wrapper: wrapper.clone(), folder, allowance };
        let started = Worker::start_under(&tool, self.backend, environment, self.interrupt);
        started.map_err(|failure| failure.at(&case.start()))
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
