//! A suite's cases to workers, and their results to events.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use super::confirm;
use super::gpus::Gpus;
use super::judging::Trial;
use super::monitor::cancelled;
use super::pool::Crew;
use super::process::Worker;
use super::slot::Seat;
use super::snapshot_writer::Ledger;
use super::{CaseResult, Event, Interrupt, Options};
use crate::diagnostic::Code;
use crate::diagnostic::Status;
use crate::diagnostic::{Diagnostic, Span};
use crate::protocol::{Stage, Task, Variation, now};
use crate::scenario::{Machine, misspellings};
use crate::spec::{Case, Spec};
use crate::suite::{Entry, KnownHere, Suite, rerun};

/// Every entry of the suite gets one `CaseFinished`, whatever happens.
pub fn run(
    suite: &Suite,
    options: &Options,
    interrupt: &Interrupt,
    crew: &mut Crew,
    emit: &mut dyn FnMut(Event),
) {
    let began = Instant::now();
    // A shard with no case still says what it is a shard of.
    let has_cases = suite.entries.iter().any(|entry| matches!(entry, Entry::Case(..)));
    match (has_cases || suite.shard.is_some()).then(|| crew.start(options.backend, interrupt)) {
        Some(Ok((backend, machine))) => {
            options.reads.add_on(&machine, options.case.devices);
            let gpus = Gpus::new(backend, &machine, interrupt);
            let devices =
                gpus.usable().into_iter().map(|gpu| machine.devices[gpu].clone()).collect();
            emit(Event::Started { machine: Some(&Machine { devices, ..machine.clone() }), suite });
            let (known, errors) = options.judging.known.on(&machine, options.case.devices);
            suite.problems.iter().chain(&errors).for_each(|problem| emit(Event::Problem(problem)));
            let (next, is_stopped, ledger) = Default::default();
            Pool { suite, options, interrupt, gpus, known, next, is_stopped, ledger }
                .drain(crew, emit);
        }
        other => {
            emit(Event::Started { machine: None, suite });
            suite.problems.iter().for_each(|problem| emit(Event::Problem(problem)));
            let unusable = other.and_then(Result::err).filter(|_| !interrupt.is_raised());
            let reason = unusable.clone().unwrap_or_else(cancelled);
            for position in 0..suite.entries.len() {
                let cancel =
                    |_: &_, _: &_, result: &mut CaseResult| result.diagnostics.push(reason.clone());
                emit(Event::CaseFinished(&result_of(suite, position, options, None, cancel)));
            }
            unusable.iter().for_each(|problem| emit(Event::Problem(problem)));
        }
    }
    emit(Event::Finished { elapsed: began.elapsed() });
}

impl CaseResult {
    /// What is known of an entry before it runs.
    pub fn blank(position: usize, entry: &Entry) -> Self {
        let (id, path) = (entry.id().to_owned(), Some(Arc::clone(entry.path())));
        let blank = Self { position, id, path, ..Self::default() };
        match entry {
            Entry::Invalid { diagnostics, .. } => {
                Self { diagnostics: diagnostics.clone(), ..blank }
            }
            Entry::Case(case, _) => {
                let (description, tags) = (case.description.clone(), case.tags.clone());
                Self { description, tags, files: Arc::clone(&case.files), ..blank }
            }
        }
    }
}

/// `judge` fills in the result of an entry that is a case.
fn result_of(
    suite: &Suite,
    position: usize,
    options: &Options,
    backend: Option<&str>,
    judge: impl FnOnce(&Case, &Spec, &mut CaseResult),
) -> CaseResult {
    let entry = &suite.entries[position];
    let mut result = CaseResult::blank(position, entry);
    if let Entry::Case(case, spec) = entry {
        judge(case, spec, &mut result);
    }
    if options.case.task == Task::Run && (result.is_red() || result.status() == Status::Flaky) {
        result.rerun = Some(rerun::command(entry, &suite.settings, backend, &options.rerun_flags));
    }
    result
}

/// Takes the case as far as `hipscen check` does.
fn check_only(seat: &mut Seat, case: &Case, spec: &Spec) -> CaseResult {
    let options = &seat.options.for_check();
    let mut checker = Seat { options, warm: seat.warm.take(), ..*seat };
    let mut result = CaseResult::default();
    checker.attempt(case, spec, &Variation::default(), &mut result);
    seat.warm = checker.warm.filter(|_| seat.options.wrapper.is_none());
    result
}

fn is_same_mistake(one: &Diagnostic, other: &Diagnostic) -> bool {
    let overlap = |(a, b): (&Span, &Span)| {
        a.file == b.file && a.range.start < b.range.end && b.range.start < a.range.end
    };
    one.message == other.message || one.span.as_ref().zip(other.span.as_ref()).is_some_and(overlap)
}

enum News {
    Finished(Box<CaseResult>),
    Problem(Diagnostic),
}

struct Pool<'a> {
    suite: &'a Suite,
    options: &'a Options,
    interrupt: &'a Interrupt,
    gpus: Gpus<'a>,
    known: KnownHere<'a>,
    next: AtomicUsize,
    /// By `--fail-fast`.
    is_stopped: AtomicBool,
    ledger: Ledger,
}

impl Pool<'_> {
    /// One for each GPU that the cases may use, or for each core that the CPU device may.
    fn natural_jobs(&self) -> usize {
        if !self.gpus.machine.is_cpu() {
            return self.gpus.usable().len().min(self.options.case.devices.unwrap_or(usize::MAX));
        }
        let allocated =
            std::env::var("SLURM_CPUS_PER_TASK").ok().and_then(|cores| cores.parse().ok());
        let cores = std::thread::available_parallelism().into_iter().chain(allocated);
        cores.min().map_or(1, NonZeroUsize::get)
    }

    fn drain(&self, crew: &Crew, emit: &mut dyn FnMut(Event)) {
        let jobs = self.options.jobs.map_or_else(|| self.natural_jobs(), NonZeroUsize::get);
        let (sender, news) = mpsc::channel();
        std::thread::scope(|scope| {
            for place in 0..jobs.min(self.suite.entries.len()) {
                // The one that found the backend has no wrapper.
                let warm = crew.take(place).filter(|_| self.options.wrapper.is_none());
                let sender = sender.clone();
                scope.spawn(move || crew.put(place, self.work(place, jobs, warm, &sender)));
            }
            drop(sender);
            news.into_iter().for_each(|news| match news {
                News::Finished(result) => emit(Event::CaseFinished(&result)),
                News::Problem(problem) => emit(Event::Problem(&problem)),
            });
        });
    }

    fn work(
        &self,
        place: usize,
        jobs: usize,
        warm: Option<Worker>,
        news: &mpsc::Sender<News>,
    ) -> Option<Worker> {
        let Self { suite, options, interrupt, ref gpus, .. } = *self;
        let warn = &|problem| _ = news.send(News::Problem(problem));
        let mut seat = Seat { options, interrupt, gpus, place, has_company: jobs > 1, warm, warn };
        loop {
            let position = self.next.fetch_add(1, Relaxed);
            if position >= suite.entries.len() {
                return seat.warm;
            }
            let backend = Some(gpus.backend.kind.name());
            let result = result_of(suite, position, options, backend, |case, spec, result| {
                self.judge(&mut seat, case, spec, result)
            });
            self.is_stopped.fetch_or(options.fail_fast && result.is_red(), Relaxed);
            _ = news.send(News::Finished(Box::new(result)));
        }
    }

    /// Adds the mistakes of a case that has a misspelt name, or that a known failure skips.
    fn find_mistakes(&self, seat: &mut Seat, case: &Case, spec: &Spec, result: &mut CaseResult) {
        let mut slips = misspellings(spec, case, self.gpus.machine);
        if slips.is_empty() && self.known.skip_of(case).is_none() {
            return;
        }
        // A worker finds the other mistakes too, and knows more of the place of each.
        let CaseResult { diagnostics: mut found, inputs, .. } = check_only(seat, case, spec);
        found.retain(|finding| {
            finding.status() == Status::Invalid && !finding.is(Code::KernelNotBuilt)
        });
        slips.retain(|slip| !found.iter().any(|other| is_same_mistake(slip, other)));
        (result.diagnostics, result.inputs) = ([slips, found].concat(), inputs);
    }

    fn judge(&self, seat: &mut Seat, case: &Case, spec: &Spec, result: &mut CaseResult) {
        if self.is_stopped.load(Relaxed) && !self.interrupt.is_raised() {
            let error = Diagnostic::error(Code::RunStopped, "the run stopped at its first failure");
            return result.diagnostics.push(error.help("leave out `--fail-fast` to run them all"));
        }
        let whole = Stage::new(&case.id, Some(&case.start()));
        result.worker = seat.place;
        self.find_mistakes(seat, case, spec, result);
        let attempt = &mut |result: &mut CaseResult| confirm::attempt(seat, case, spec, result);
        if result.diagnostics.is_empty() {
            Trial { judging: &self.options.judging, known: &self.known, case, attempt }
                .judge(result);
        }
        if self.options.bless {
            self.ledger.settle(result, &self.options.reads);
        }
        let ended = now();
        result.elapsed = ended.saturating_sub(whole.since);
        if self.options.case.trace {
            result.timeline.add_stage(whole, ended);
        }
    }
}
