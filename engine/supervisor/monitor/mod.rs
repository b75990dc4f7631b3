//! Gives one job (one run of a case) to one worker, follows its messages, and judges how it ended.
//!
//! The monitor judges whatever a dead worker could not: a crash, a timeout, and the case's output.

mod wrapped;

use std::collections::HashMap;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::capture::Output;
use super::gpus::Lease;
use super::process::{Worker, WorkerStop};
use super::result::{cancelled, drop_repeats};
use super::{CaseResult, TaskOutput};
use crate::check::judge_text;
use crate::device::explain_abort;
use crate::diagnostic::{Code, Diagnostic, Span, Status};
use crate::llvm_profile::Coverage;
use crate::protocol::{
    CaseManifest, Ending, Job, MAX_OUTPUT_BYTES, Message, Request, Stage, StaleFileCheck, allows,
    in_flight, now, texts,
};
use crate::scenario::TextSource;
use crate::spec::{Channel, Word};
use crate::suite::Reads;

/// How long after a worker is killed by a signal the same signal may take to reach this process.
const SIGNAL_LAG: Duration = Duration::from_millis(200);

/// Adds the job's outcome to `result`, and says whether the worker can take another case.
pub fn run_job(
    worker: &mut Worker,
    job: Job,
    lease: &Lease,
    reads: &Reads,
    result: &mut CaseResult,
) -> bool {
    let mut monitor = Monitor {
        result,
        lease,
        reads,
        start: job.case.start(),
        timeout: job.case.timeout,
        stage: Stage::new("reading the spec", None),
        is_traced: job.options.trace,
        has_torn_down: false,
        manifest: CaseManifest::default(),
        due_checks: HashMap::new(),
        coverage: None,
        stale_checks: Vec::new(),
    };
    let is_reusable = monitor.follow(worker, job).unwrap_or_else(|error| {
        let error =
            Diagnostic::error(Code::RunSystem, format!("cannot follow the worker: {error}"));
        monitor.result.diagnostics.push(error.help("check the machine's free memory"));
        false
    });
    monitor.end_stage(now());
    if let Some(coverage) = monitor.coverage {
        result.report_data.coverage.get_or_insert_default().merge(&coverage);
    }
    drop_repeats(&mut result.diagnostics);
    is_reusable
}

/// Whether the worker died of SIGABRT. A wrapper that is a shell reports a signal as an exit code.
fn is_abort(status: ExitStatus, is_wrapped: bool) -> bool {
    status.signal() == Some(SIGABRT) || is_wrapped && status.code() == Some(128 + SIGABRT)
}

struct Monitor<'a> {
    result: &'a mut CaseResult,
    lease: &'a Lease<'a>,
    reads: &'a Reads,
    /// The start of the spec, for a finding that has no better place.
    start: Span,
    timeout: Duration,
    stage: Stage,
    is_traced: bool,
    /// Whether a worker under `--wrapper` has run the runtime's exit handlers.
    has_torn_down: bool,
    manifest: CaseManifest,
    /// For each check of text that has come due, the lengths of stdout and stderr at that moment.
    due_checks: HashMap<usize, [u64; 2]>,
    /// The latest coverage counts that the worker has sent for this job.
    coverage: Option<Coverage>,
    stale_checks: Vec<StaleFileCheck>,
}

impl Monitor<'_> {
    /// Sends the job, follows it to its end, and says whether the worker can take another case.
    fn follow(&mut self, worker: &mut Worker, job: Job) -> io::Result<bool> {
        let isolate = job.case.isolate;
        if !isolate {
            worker.capture.clear()?;
        }
        worker.in_flight_file.set_len(0)?;
        worker.is_fresh = false;
        let mut deadline = Instant::now().checked_add(self.timeout);
        worker.tell(&Request::Job(Box::new(job)))?;

        let mut ending = self.listen(worker, &mut deadline);
        if isolate && matches!(ending, Ok(Ending::Complete { .. })) {
            ending = self.exit_isolated(worker, deadline).and(ending);
        }
        if let Some(wrapper_run) = worker.wrapper_run.clone() {
            self.finish_wrapper(worker, &wrapper_run, ending);
        }
        let status = if ending.is_err() { worker.stop() } else { ExitStatus::default() };
        let is_signalled = matches!(status.signal(), Some(SIGTERM | SIGKILL | SIGINT | SIGHUP));
        if is_signalled && ending == Err(WorkerStop::Exited) {
            // A scheduler such as Slurm signals every process, so wait to see if the signal reaches
            // this process too. If it does, the case was cancelled and did not crash.
            worker.interrupt.comes_within(SIGNAL_LAG);
        }
        self.result.last_attempt.has_faulted |= !matches!(ending, Ok(Ending::Complete { .. }));
        let output = worker.capture.read_end()?;
        let is_complete = match ending {
            Ok(ending) => matches!(ending, Ending::Complete { .. } | Ending::Faulted),
            Err(stop) => {
                let in_flight = in_flight::in_flight(&worker.in_flight_file)?;
                let fault =
                    self.explain(stop, status, &in_flight, &output, worker.wrapper_run.is_some());
                self.result.diagnostics.extend(fault.clone());
                fault.is_none()
            }
        };
        self.judge_texts(worker, is_complete)?;
        self.result.diagnostics.extend(self.stale_checks.iter().filter_map(StaleFileCheck::judge));
        self.quote_output(&output);
        if let (Some(wrapper_run), Err(_)) = (&worker.wrapper_run, ending) {
            self.quote_log(wrapper_run);
        }
        let has_passed = self.result.status() == Status::Pass;
        let is_clean = has_passed && ending == Ok(Ending::Complete { spent: false });
        Ok(!isolate && (is_clean || ending == Ok(Ending::Refused)))
    }

    /// Judges the checks of output and of files. If the case was skipped part of the way through,
    /// those that had come due are still judged, so that a skip cannot hide a failure.
    fn judge_texts(&mut self, worker: &Worker, is_complete: bool) -> io::Result<()> {
        let is_skipped = self.result.status() == Status::Skip;
        if self.manifest.texts.is_empty() || !(is_complete || is_skipped) {
            return Ok(());
        }
        let whole = worker.capture.read()?;
        for (check, text) in &self.manifest.texts {
            let findings = match (&text.source.value, self.due_checks.get(check).copied()) {
                (_, None) if !is_complete => continue,
                (TextSource::Output(channel), due) => judge_text(text, whole.on(*channel, due)),
                (_, None) => texts::judge_file(text),
                (_, Some(_)) => continue,
            };
            self.result.diagnostics.extend(findings);
        }
        Ok(())
    }

    /// Has the worker exit normally. A clean exit is part of what an isolated case tests.
    fn exit_isolated(
        &mut self,
        worker: &mut Worker,
        deadline: Option<Instant>,
    ) -> Result<(), WorkerStop> {
        self.enter(Stage::new("its process was exiting", None));
        // A fault during the exit belongs to no step, and so is never the expected fault.
        self.manifest.last_failure = None;
        worker.tell(&Request::Exit).map_err(|_| WorkerStop::Exited)?;
        // A profiler may write its files from inside the worker, so the wrapper's limit applies.
        let limit = worker.wrapper_run.as_ref().map(|it| it.time_limit);
        let mut deadline = limit.map_or(deadline, |limit| Instant::now().checked_add(limit));
        if let Err(stop) = self.listen(worker, &mut deadline)
            && stop != WorkerStop::Exited
        {
            return Err(stop);
        }
        let is_orderly =
            if worker.wrapper_run.is_some() { self.has_torn_down } else { worker.stop().success() };
        (is_orderly && self.manifest.exit_calls == 0).then_some(()).ok_or(WorkerStop::Exited)
    }

    fn enter(&mut self, stage: Stage) {
        self.end_stage(stage.since);
        self.stage = stage;
    }

    fn end_stage(&mut self, at: Duration) {
        if self.is_traced {
            self.result.report_data.timeline.add_stage(self.stage.clone(), at);
        }
    }

    fn listen(
        &mut self,
        worker: &mut Worker,
        deadline: &mut Option<Instant>,
    ) -> Result<Ending, WorkerStop> {
        loop {
            match worker.listen(*deadline)? {
                Message::Stage(Stage { doing, span, .. })
                    if doing == self.stage.doing && span == self.stage.span => {}
                Message::Stage(stage) => self.enter(stage),
                Message::Rounds(rounds) => self.result.last_attempt.rounds = rounds,
                Message::PlanView(view) => self.result.output = TaskOutput::Plan(view),
                Message::Exported(program) => self.result.output = TaskOutput::Program(program),
                Message::Compiler(name) => _ = self.result.report_data.compilers.insert(name),
                Message::Inputs(paths) => self.result.watched.inputs.extend(paths),
                Message::TextFiles(paths) => self.result.watched.text_files.extend(paths),
                Message::ProgramFiles(paths) => self.result.watched.program_files.extend(paths),
                Message::StaleFileChecks(checks) => self.stale_checks = checks,
                Message::WhoReads(path) => {
                    let answer = Request::Reader(self.reads.reader_against_save(&path));
                    worker.tell(&answer).map_err(|_| WorkerStop::Exited)?;
                }
                Message::Kernels(kernels) => self.result.output = TaskOutput::Kernels(kernels),
                Message::Snapshot(snapshot) => self.result.to_confirm.snapshots.push(snapshot),
                Message::Saved(saved) => self.result.to_confirm.saved.push(saved),
                Message::Unconfirmed(candidates) => {
                    self.result.to_confirm.candidates.get_or_insert_default().extend(candidates)
                }
                Message::Claim(claim) => {
                    let asked = Instant::now();
                    let promised = self.lease.claim(claim, &worker.gpus)?;
                    // Waiting for other cases does not count against this case's timeout.
                    *deadline = deadline.and_then(|deadline| deadline.checked_add(asked.elapsed()));
                    worker.tell(&Request::Granted { promised }).map_err(|_| WorkerStop::Exited)?;
                }
                Message::CaseManifest(manifest) => {
                    let own =
                        |&ordinal: &usize| worker.gpus.get(ordinal).copied().unwrap_or(ordinal);
                    self.result.last_attempt.ordinals = manifest.ordinals.iter().map(own).collect();
                    self.manifest = *manifest;
                }
                Message::Finding(finding) => self.result.diagnostics.push(finding),
                Message::TextCheckDue { check, lengths } => {
                    _ = self.due_checks.insert(check, lengths)
                }
                Message::StepsTook(time) => self.result.last_attempt.steps_took = Some(time),
                Message::Timeline(timeline) => self.result.report_data.timeline.append(timeline),
                Message::Coverage(coverage) => self.coverage = Some(coverage),
                Message::Finished(ending) => return Ok(ending),
                Message::ExitCallMade => {
                    self.manifest.exit_calls = self.manifest.exit_calls.saturating_sub(1)
                }
                Message::Left => {
                    self.has_torn_down = true;
                    return Err(WorkerStop::Exited);
                }
                Message::Ready(_) => {}
            }
        }
    }

    /// The error for a worker that stopped early, unless it died of the fault that the case
    /// expects.
    fn explain(
        &self,
        stop: WorkerStop,
        status: ExitStatus,
        in_flight: &[usize],
        output: &Output,
        is_wrapped: bool,
    ) -> Option<Diagnostic> {
        let (code, event, help) = match stop {
            WorkerStop::Interrupted => return Some(cancelled()),
            WorkerStop::Displaced => {
                (Code::RunNoWorker, "a GPU that it needs was taken out".to_owned(), "run it again")
            }
            WorkerStop::TimedOut => (
                Code::RunTimeout,
                format!("timed out after {}", humantime::format_duration(self.timeout)),
                "look for a loop or a wait that never ends, or raise `timeout`",
            ),
            WorkerStop::Flooded => (
                Code::RunOutputLimit,
                format!("printed more than {} MiB", MAX_OUTPUT_BYTES >> 20),
                "print less, or put the results in a buffer",
            ),
            WorkerStop::Exited if status.success() && self.manifest.exit_calls > 0 => (
                Code::RunCrash,
                "the worker ended before its calls at exit had returned".to_owned(),
                "look for a `call`, or an exit handler of the runtime, that ends the process",
            ),
            WorkerStop::Exited => {
                let is_merged =
                    self.manifest.texts.iter().any(|(_, t)| t.channel() == Some(Channel::Both));
                let stderr =
                    output.on(if is_merged { Channel::Both } else { Channel::Stderr }, None);
                // A kernel could print the runtime's abort message, so SIGABRT is needed too.
                if is_abort(status, is_wrapped)
                    && let Some(error) = explain_abort(&String::from_utf8_lossy(stderr))
                {
                    let CaseManifest { last_failure, sites, .. } = &self.manifest;
                    let is_expected = last_failure.as_ref().is_some_and(|(site, outcomes)| {
                        in_flight == [*site] && allows(outcomes, Some(&error))
                    });
                    return (!is_expected).then(|| self.located(sites.explain(&error, in_flight)));
                }
                let help = "look for a kernel or a `call` that exits or ruins host memory; else it is the runtime's or the compiler's fault";
                let whose = if is_wrapped { "its wrapper's " } else { "" };
                (Code::RunCrash, format!("the worker died ({whose}{status})"), help)
            }
        };
        let blamed = self.manifest.sites.blame(code, &event, in_flight);
        let staged = || Diagnostic::error(code, format!("{event} while {}", self.stage.doing));
        Some(self.located(blamed.unwrap_or_else(staged)).help(help))
    }

    fn located(&self, finding: Diagnostic) -> Diagnostic {
        let span = finding.span.clone().or(self.stage.span.clone());
        finding.at(&span.unwrap_or(self.start.clone()))
    }

    /// Adds the end of what the case printed, if it went wrong.
    fn quote_output(&mut self, output: &Output) {
        if self.result.status().is_failure() {
            for channel in [Channel::Stdout, Channel::Stderr] {
                let tail = output.tail(channel);
                let note =
                    Diagnostic::note(Code::RunOutput, format!("{} ends:{tail}", channel.name()));
                self.result.diagnostics.extend((!tail.is_empty()).then_some(note));
            }
        }
    }
}
