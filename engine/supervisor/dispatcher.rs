//! Hands a suite's cases to slots (each runs one case at a time, on a thread), and emits results.
//!
//! A command calls [`run`]. The threads take cases from a shared counter, and send results back
//! over a channel, so that reporters run only on the caller's thread.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;
use std::time::Instant;

use super::gpus::Gpus;
use super::judging::CaseJudge;
use super::pool::WorkerPool;
use super::process::Worker;
use super::result::cancelled;
use super::slot::{CaseRun, Slot};
use super::snapshot_writer::SnapshotWriter;
use super::{CaseResult, Event, Interrupt, Options, confirm};
use crate::diagnostic::{Code, Diagnostic, Span, Status};
use crate::protocol::{Stage, Task, Variation, now};
use crate::scenario::{Machine, misspellings};
use crate::spec::{Case, Spec};
use crate::suite::{Entry, KnownHere, Suite, rerun};
use crate::target::BackendKind;

/// Runs the suite. Every entry gets exactly one `CaseFinished`, whatever happens.
pub fn run(
    suite: &Suite,
    options: &Options,
    interrupt: &Interrupt,
    workers: &mut WorkerPool,
    emit: &mut dyn FnMut(Event),
) {
    let began = Instant::now();
    // A `--shard` with no cases still starts the backend, so that its report names the machine.
    let has_cases = suite.entries.iter().any(|entry| matches!(entry, Entry::Case(..)));
    match (has_cases || suite.shard.is_some()).then(|| workers.start(options.backend, interrupt)) {
        Some(Ok((backend, machine))) => {
            options.reads.add_on(&machine, options.case.devices);
            let gpus = Gpus::new(backend, &machine, interrupt);
            let devices =
                gpus.usable().into_iter().map(|gpu| machine.devices[gpu].clone()).collect();
            emit(Event::Started { machine: Some(&Machine { devices, ..machine.clone() }), suite });
            let (known, errors) = options.judging.known.on(&machine, options.case.devices);
            suite.problems.iter().chain(&errors).for_each(|problem| emit(Event::Problem(problem)));
            let (next, is_stopped, snapshots) = Default::default();
            Dispatcher { suite, options, interrupt, gpus, known, next, is_stopped, snapshots }
                .run_all(workers, emit);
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

/// The result of the entry at `position`. If the entry is a valid case, `judge` fills it in.
fn result_of(
    suite: &Suite,
    position: usize,
    options: &Options,
    backend: Option<BackendKind>,
    judge: impl FnOnce(&Case, &Spec, &mut CaseResult),
) -> CaseResult {
    let entry = &suite.entries[position];
    let mut result = CaseResult::blank(position, entry);
    if let Entry::Case(case, spec) = entry {
        judge(case, spec, &mut result);
    }
    if options.case.task == Task::Run && (result.fails_run() || result.status() == Status::Flaky) {
        // With no usable backend, the command asks for what this run did, and not for the default.
        let backend = backend.map(BackendKind::name).or(options.backend.name());
        result.rerun = Some(rerun::command(entry, &suite.settings, backend, &options.rerun_flags));
    }
    result
}

/// Takes the case as far as `hipscen check` does.
fn check_only(slot: &mut Slot, case: &Case, spec: &Spec) -> CaseResult {
    let options = &slot.options.for_check();
    let mut checker = Slot { options, warm: slot.warm.take(), ..*slot };
    let mut result = CaseResult::default();
    checker.attempt(CaseRun { case, spec, variation: &Variation::default() }, &mut result);
    slot.warm = checker.warm.filter(|_| slot.options.wrapper.is_none());
    result
}

fn is_same_mistake(one: &Diagnostic, other: &Diagnostic) -> bool {
    let overlap = |(a, b): (&Span, &Span)| {
        a.file == b.file && a.range.start < b.range.end && b.range.start < a.range.end
    };
    one.message == other.message || one.span.as_ref().zip(other.span.as_ref()).is_some_and(overlap)
}

/// What a slot's thread sends to the thread that emits events.
enum Update {
    Finished(Box<CaseResult>),
    Problem(Diagnostic),
}

struct Dispatcher<'a> {
    suite: &'a Suite,
    options: &'a Options,
    interrupt: &'a Interrupt,
    gpus: Gpus<'a>,
    known: KnownHere<'a>,
    /// The position of the next entry that no slot has taken.
    next: AtomicUsize,
    /// Whether `--fail-fast` has stopped the run.
    is_stopped: AtomicBool,
    snapshots: SnapshotWriter,
}

impl Dispatcher<'_> {
    /// One job for each GPU that the cases may use, or on the CPU device for each core.
    fn default_jobs(&self) -> usize {
        if !self.gpus.machine.is_cpu() {
            return self.gpus.usable().len().min(self.options.case.devices.unwrap_or(usize::MAX));
        }
        let allocated =
            std::env::var("SLURM_CPUS_PER_TASK").ok().and_then(|cores| cores.parse().ok());
        let cores = std::thread::available_parallelism().into_iter().chain(allocated);
        cores.min().map_or(1, NonZeroUsize::get)
    }

    fn run_all(&self, workers: &WorkerPool, emit: &mut dyn FnMut(Event)) {
        let jobs = self.options.jobs.map_or_else(|| self.default_jobs(), NonZeroUsize::get);
        let (sender, updates) = mpsc::channel();
        std::thread::scope(|scope| {
            for index in 0..jobs.min(self.suite.entries.len()) {
                // The pool's workers were not started under `--wrapper`, so such a run skips them.
                let warm = workers.take(index).filter(|_| self.options.wrapper.is_none());
                let sender = sender.clone();
                scope.spawn(move || workers.put(index, self.work(index, jobs, warm, &sender)));
            }
            drop(sender);
            updates.into_iter().for_each(|update| match update {
                Update::Finished(result) => emit(Event::CaseFinished(&result)),
                Update::Problem(problem) => emit(Event::Problem(&problem)),
            });
        });
    }

    /// The loop of one slot's thread. Gives back the slot's worker, if that can take another case.
    fn work(
        &self,
        index: usize,
        jobs: usize,
        warm: Option<Worker>,
        updates: &mpsc::Sender<Update>,
    ) -> Option<Worker> {
        let Self { suite, options, interrupt, ref gpus, .. } = *self;
        let warn = &|problem| _ = updates.send(Update::Problem(problem));
        let mut slot =
            Slot { options, interrupt, gpus, index, has_other_slots: jobs > 1, warm, warn };
        loop {
            let position = self.next.fetch_add(1, Relaxed);
            if position >= suite.entries.len() {
                return slot.warm;
            }
            let backend = Some(gpus.backend.kind);
            let result = result_of(suite, position, options, backend, |case, spec, result| {
                self.judge(&mut slot, case, spec, result)
            });
            self.is_stopped.fetch_or(options.fail_fast && result.fails_run(), Relaxed);
            _ = updates.send(Update::Finished(Box::new(result)));
        }
    }

    /// Validates a case that will not be run, because it has a misspelt name or a known failure
    /// skips it. Any mistake goes into `result`.
    fn find_mistakes(&self, slot: &mut Slot, case: &Case, spec: &Spec, result: &mut CaseResult) {
        let mut misspelt = misspellings(spec, case, self.gpus.machine);
        if misspelt.is_empty() && self.known.skip_of(case).is_none() {
            return;
        }
        // A worker's check finds the other mistakes too, and gives a more exact place for each.
        let CaseResult { diagnostics: mut found, watched, .. } = check_only(slot, case, spec);
        found.retain(|it| it.status() == Status::Invalid && !it.is(Code::KernelNotBuilt));
        misspelt.retain(|name| !found.iter().any(|other| is_same_mistake(name, other)));
        (result.diagnostics, result.watched.inputs) = ([misspelt, found].concat(), watched.inputs);
    }

    fn judge(&self, slot: &mut Slot, case: &Case, spec: &Spec, result: &mut CaseResult) {
        if self.is_stopped.load(Relaxed) && !self.interrupt.is_raised() {
            let error = Diagnostic::error(Code::RunStopped, "the run stopped at its first failure");
            return result.diagnostics.push(error.help("leave out `--fail-fast` to run them all"));
        }
        let whole = Stage::new(&case.id, Some(&case.start()));
        result.slot = slot.index;
        self.find_mistakes(slot, case, spec, result);
        let attempt = &mut |result: &mut CaseResult| confirm::attempt(slot, case, spec, result);
        if result.diagnostics.is_empty() {
            CaseJudge { judging: &self.options.judging, known: &self.known, case, attempt }
                .judge(result);
        }
        if self.options.bless {
            self.snapshots.write_for(result, &self.options.reads);
        }
        let ended = now();
        result.elapsed = ended.saturating_sub(whole.since);
        if self.options.case.trace {
            result.report_data.timeline.add_stage(whole, ended);
        }
    }
}
