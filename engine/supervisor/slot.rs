//! Runs one attempt at a case, for `confirm`. For each round, the slot finds a worker, makes a
//! scratch folder, and has a monitor run the job.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::gpus::{Gpus, Lease};
use super::monitor::run_job;
use super::process::{START_TIMEOUT, Worker};
use super::result::cancelled;
use super::wrapper_run::WrapperRun;
use super::{CaseResult, Interrupt, Options, artifacts};
use crate::diagnostic::{Code, Diagnostic, Family, Status};
use crate::protocol::{Job, Stage, Task, Variation, now};
use crate::spec::{Case, Environment, Spec};

/// Runs cases one after another. `--jobs` is the number of slots.
pub struct Slot<'a> {
    pub options: &'a Options,
    pub interrupt: &'a Interrupt,
    pub gpus: &'a Gpus<'a>,
    pub index: usize,
    pub has_other_slots: bool,
    /// A worker that is running and can take the next case.
    pub warm: Option<Worker>,
    /// Reports a finding about the run as a whole.
    pub warn: &'a dyn Fn(Diagnostic),
}

impl Slot<'_> {
    /// If the case's GPU turns out to be dead, the case moves to another. It moves only once, since
    /// it may be what killed the GPU.
    pub fn attempt(
        &mut self,
        case: &Case,
        spec: &Spec,
        variation: &Variation,
        result: &mut CaseResult,
    ) {
        let lost = self.attempt_and_probe(case, spec, variation, result);
        if let Some(gpu) = lost.filter(|_| !self.gpus.usable().is_empty()) {
            let failure = take(&mut result.diagnostics);
            self.attempt_and_probe(case, spec, variation, result);
            if matches!(result.status(), Status::Skip | Status::Cancelled) {
                result.diagnostics = failure;
            } else {
                let first =
                    failure.iter().find(|finding| finding.is_error()).map_or("", |it| &it.message);
                let message = format!(
                    "it was moved from GPU {gpu}, which stopped answering. There it ended: {first}"
                );
                result
                    .diagnostics
                    .push(Diagnostic::warning(Code::RunMoved, message).at(&case.start()));
            }
        }
        if self.interrupt.is_raised() && result.status() > Status::Cancelled {
            // The signal may have killed the case's compiler or program, so its errors prove
            // nothing.
            result.diagnostics =
                take(&mut result.diagnostics).into_iter().map(Diagnostic::excused).collect();
            result.diagnostics.push(cancelled());
        } else if self.gpus.has_lost_one()
            && result.diagnostics.iter().any(|it| it.is(Code::SkipDevices))
        {
            let error =
                Diagnostic::error(Code::RunStopped, "it lacks devices, and a GPU was taken out");
            result.diagnostics.push(error.help("run it again on a sound machine"));
        }
    }

    /// Runs the case, and probes its GPUs if the way it failed casts doubt on them. Gives one of
    /// its GPUs that is no longer usable, if there is one.
    fn attempt_and_probe(
        &mut self,
        case: &Case,
        spec: &Spec,
        variation: &Variation,
        result: &mut CaseResult,
    ) -> Option<usize> {
        let (lease, before) = (Lease::new(self.gpus, self.index), self.gpus.usable());
        result.last_attempt.ordinals.clear();
        result.last_attempt.has_faulted = false;
        if let Err(error) = self.all_rounds(case, spec, variation, &lease, result) {
            result.diagnostics.push(if self.interrupt.is_raised() { cancelled() } else { error });
        }
        let is_symptom = |finding: &Diagnostic| {
            finding.code.family() == Family::Device
                || [Code::RunTimeout, Code::RunCrash, Code::RunNoWorker]
                    .iter()
                    .any(|&code| finding.is(code))
        };
        if self.gpus.machine.is_cpu()
            || self.options.case.task != Task::Run
            || self.interrupt.is_raised()
            || !result.diagnostics.iter().any(is_symptom)
        {
            return None;
        }
        let mut suspects = [&lease.asked.borrow()[..], &result.last_attempt.ordinals].concat();
        if suspects.is_empty() {
            suspects = before;
        }
        match self.gpus.probe(&suspects) {
            Ok(worker) => self.warm = Some(worker).filter(|_| self.options.wrapper.is_none()),
            Err(warnings) => warnings.into_iter().for_each(self.warn),
        }
        let usable = self.gpus.usable();
        suspects.into_iter().find(|gpu| !usable.contains(gpu))
    }

    fn all_rounds(
        &mut self,
        case: &Case,
        spec: &Spec,
        variation: &Variation,
        lease: &Lease,
        result: &mut CaseResult,
    ) -> Result<(), Diagnostic> {
        for round in 0.. {
            self.round(case, spec, variation, round, lease, result)?;
            if round + 1 >= result.last_attempt.rounds
                || result.status() != Status::Pass
                || self.options.case.task != Task::Run
            {
                break;
            }
        }
        Ok(())
    }

    fn round(
        &mut self,
        case: &Case,
        spec: &Spec,
        variation: &Variation,
        round: usize,
        lease: &Lease,
        result: &mut CaseResult,
    ) -> Result<(), Diagnostic> {
        if self.interrupt.is_raised() {
            return Err(cancelled());
        }
        let scratch = crate::os::scratch::Folder::new().map_err(|error| {
            Diagnostic::error(Code::RunSystem, format!("cannot make a scratch folder: {error}"))
                .help("point TMPDIR at a folder that can be written")
        })?;
        let mut case = case.clone();
        case.constants.set_folder("tmp", scratch.path());
        case.timeout = self.options.timeout.unwrap_or(case.timeout);
        case.isolate |= self.options.isolate || self.options.wrapper.is_some();

        let mut worker = self.worker_for(&case, &case.environment(spec)?, result)?;
        let job = self.job(case, variation, round, scratch.path(), &worker);
        let evidence = job.evidence.clone();
        let is_reusable = run_job(&mut worker, job, lease, &self.options.reads, result);
        if let Some(evidence) = evidence.filter(|_| result.status().is_failure()) {
            self.keep_files(&worker, &evidence, result);
        }
        if is_reusable {
            self.warm = Some(worker);
        }
        Ok(())
    }

    fn job(
        &self,
        case: Case,
        variation: &Variation,
        round: usize,
        scratch: &Path,
        worker: &Worker,
    ) -> Job {
        let mut options = self.options.case.clone();
        options.trace &= !variation.is_repeated;
        options.sanitize &= !variation.is_repeated;
        let machine = self.gpus.machine;
        let has_a_choice = options.task == Task::Run
            && !machine.is_cpu()
            && (self.has_other_slots || machine.devices.len() > 1);
        Job {
            case,
            round,
            scratch: scratch.to_owned(),
            // OLD
            task: options.task,
            devices: options.devices,
            built: options.built.clone(),
            targets: options.targets.clone(),
            mode: options.mode,
            guards: !options.no_guards,
            trace: options.trace,
            coverage: options.coverage,
            sanitize: options.sanitize,
            is_recorded: options.is_recorded,
            is_watched: options.is_watched,
            options,
            home: has_a_choice.then_some(if worker.gpus.is_empty() { 0 } else { self.index }),
            variation: variation.clone(),
            evidence: self.options.keeps_failures.then(|| scratch.join(".hipscen-evidence")),
        }
    }

    /// The warm worker if it suits the case, or else a new one.
    fn worker_for(
        &mut self,
        case: &Case,
        spec_environment: &Environment,
        result: &mut CaseResult,
    ) -> Result<Worker, Diagnostic> {
        let usable = self.gpus.usable();
        if usable.is_empty() {
            let error =
                Diagnostic::error(Code::BackendNoGpuLeft, "every GPU has stopped answering");
            return Err(error.help("check them with the vendor's own tool"));
        }
        self.warm.take_if(|worker| worker.gpus != usable);
        let fits =
            |worker: &mut Worker| spec_environment.is_empty() && (worker.is_fresh || !case.isolate);
        if let Some(worker) = self.warm.take_if(fits) {
            return Ok(worker);
        }
        let starting = Stage::new("starting the worker", None);
        let started = self.start_worker(case, usable, spec_environment, result);
        if self.options.case.trace {
            result.measurements.timeline.add_stage(starting, now());
        }
        started.map_err(|failure| failure.at(&case.start()))
    }

    fn start_worker(
        &self,
        case: &Case,
        gpus: Vec<usize>,
        spec_environment: &Environment,
        result: &mut CaseResult,
    ) -> Result<Worker, Diagnostic> {
        let backend = self.gpus.backend;
        let Some(wrapper) = self.options.wrapper.clone() else {
            return self.gpus.start_worker(gpus, spec_environment).map_err(|unavailable| {
                let when =
                    if spec_environment.is_empty() { "again" } else { "under this spec's [env]" };
                let message = format!("{} did not start {when}: {unavailable}", backend.kind);
                Diagnostic::error(Code::RunNoWorker, message).help(unavailable.help)
            });
        };
        let time_limit = self.options.timeout.unwrap_or(case.timeout.max(START_TIMEOUT));
        let wrapper_run = WrapperRun { wrapper, folder: self.next_folder(result)?, time_limit };
        let (environment, gpus) = self.gpus.environment_for(gpus, spec_environment);
        let started = Worker::start_under(&wrapper_run, backend, &environment, self.interrupt);
        let mut worker = started.inspect_err(|_| {
            // No known failure matches this code, so a broken wrapper is never excused.
            let error =
                Diagnostic::error(Code::RunNoWorker, "the case did not run").at(&case.start());
            result.diagnostics.extend((!self.interrupt.is_raised()).then_some(error));
        })?;
        worker.gpus = gpus;
        Ok(worker)
    }

    /// The folder for a round's files: the case's own at first, and then `round-2` and so on inside
    /// it.
    fn next_folder(&self, result: &mut CaseResult) -> Result<PathBuf, Diagnostic> {
        if let Some(folder) = &result.artifacts {
            let mut rounds = (2..).map(|number| folder.join(format!("round-{number}")));
            return Ok(rounds.find(|round| !round.exists()).unwrap_or_default());
        }
        let folder = artifacts::make_folder(&self.options.artifacts, &result.info.id);
        let folder = folder.map_err(|error| {
            Diagnostic::error(Code::RunSystem, format!("cannot make the case's folder: {error}"))
                .help("give `--artifacts` a folder that can be written")
        })?;
        Ok(result.artifacts.insert(folder).clone())
    }

    fn keep_files(&self, worker: &Worker, evidence: &Path, result: &mut CaseResult) {
        let folder = match &worker.wrapper_run {
            Some(wrapper_run) => Ok(wrapper_run.folder.clone()),
            None => self.next_folder(result).map_err(|error| error.message.clone()),
        };
        let kept = folder.and_then(|folder| {
            artifacts::keep(&folder, &worker.capture, evidence).map_err(|error| error.to_string())
        });
        let unkept = kept.err().map(|why| format!("its files were not all kept: {why}"));
        result
            .diagnostics
            .extend(unkept.map(|message| Diagnostic::warning(Code::RunArtifacts, message)));
    }
}
