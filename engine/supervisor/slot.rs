//! Runs one attempt at a case, for `confirm`. For each round (run of the case), the slot finds a
//! worker, makes a scratch folder, and has `monitor` run the job. A fault ends a round, so a step
//! that must fault needs a round for each device that it is on.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::gpus::{Gpus, Lease};
use super::monitor::run_job;
use super::process::{START_TIMEOUT, Worker};
use super::result::cancelled;
use super::wrapper_run::WrapperRun;
use super::{CaseResult, Interrupt, Options, artifacts};
use crate::diagnostic::{Code, Diagnostic, Family, Status};
use crate::os::Folder;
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

/// What a slot is asked to run.
#[derive(Clone, Copy)]
pub struct CaseRun<'a> {
    pub case: &'a Case,
    pub spec: &'a Spec,
    pub variation: &'a Variation,
}

impl Slot<'_> {
    /// Runs the case. If its GPU turns out to be dead, runs it again on another, but only once,
    /// since the case may be what killed the GPU.
    pub fn attempt(&mut self, run: CaseRun, result: &mut CaseResult) {
        let lost = self.attempt_and_probe(run, result);
        if let Some(gpu) = lost.filter(|_| !self.gpus.usable().is_empty()) {
            let failure = take(&mut result.diagnostics);
            self.attempt_and_probe(run, result);
            if matches!(result.status(), Status::Skip | Status::Cancelled) {
                result.diagnostics = failure;
            } else {
                let first =
                    failure.iter().find(|finding| finding.is_error()).map_or("", |it| &it.message);
                let message = format!(
                    "it was moved from GPU {gpu}, which stopped answering. There it ended: {first}"
                );
                let warning = Diagnostic::warning(Code::RunMoved, message);
                result.diagnostics.push(warning.at(&run.case.start()));
            }
        }
        if self.interrupt.is_raised() && result.status() > Status::Cancelled {
            // The signal may have killed a compiler or a program, so the errors prove nothing.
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

    /// Runs the case, and tests its GPUs if the way it failed casts doubt on them. Gives one of
    /// its GPUs that is no longer usable, if there is one.
    fn attempt_and_probe(&mut self, run: CaseRun, result: &mut CaseResult) -> Option<usize> {
        let (lease, before) = (Lease::new(self.gpus, self.index), self.gpus.usable());
        result.last_attempt.ordinals.clear();
        result.last_attempt.has_faulted = false;
        let is_run = self.options.case.task == Task::Run;
        for round in 0.. {
            if let Err(error) = self.round(run, round, &lease, result) {
                let is_interrupted = self.interrupt.is_raised();
                result.diagnostics.push(if is_interrupted { cancelled() } else { error });
                break;
            }
            let has_more = round + 1 < result.last_attempt.rounds;
            if !(is_run && has_more && result.status() == Status::Pass) {
                break;
            }
        }
        let symptoms = [Code::RunTimeout, Code::RunCrash, Code::RunNoWorker];
        let is_symptom =
            |it: &Diagnostic| it.code.family() == Family::Device || symptoms.contains(&it.code);
        if self.gpus.machine.is_cpu()
            || !is_run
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

    fn round(
        &mut self,
        CaseRun { case, spec, variation }: CaseRun,
        round: usize,
        lease: &Lease,
        result: &mut CaseResult,
    ) -> Result<(), Diagnostic> {
        if self.interrupt.is_raised() {
            return Err(cancelled());
        }
        let folder = Folder::new().map_err(|error| {
            Diagnostic::error(Code::RunSystem, format!("cannot make a scratch folder: {error}"))
                .help("point TMPDIR at a folder that can be written")
        })?;
        let mut case = case.clone();
        case.constants.set_folder("tmp", folder.path());
        case.timeout = self.options.timeout.unwrap_or(case.timeout);
        case.isolate |= self.options.isolate || self.options.wrapper.is_some();

        let mut worker = self.worker_for(&case, &case.environment(spec)?, result)?;
        let mut options = self.options.case.clone();
        options.trace &= !variation.is_repeated;
        options.sanitize &= !variation.is_repeated;
        let (variation, scratch) = (variation.clone(), folder.path().to_owned());
        let evidence = self.options.keeps_failures.then(|| scratch.join(".hipscen-evidence"));
        let (first_gpu, mismatch_folder) = (self.home_gpu(&worker), evidence.clone());
        let job = Job { case, options, variation, round, scratch, first_gpu, mismatch_folder };
        let is_reusable = run_job(&mut worker, job, lease, &self.options.reads, result);
        if let Some(evidence) = evidence.filter(|_| result.status().is_failure()) {
            self.keep_files(&worker, &evidence, result);
        }
        if is_reusable {
            self.warm = Some(worker);
        }
        Ok(())
    }

    /// The GPU for a job to start on. `None` if it runs on no GPU, or has the only GPU to itself.
    fn home_gpu(&self, worker: &Worker) -> Option<usize> {
        let machine = self.gpus.machine;
        let runs_on_gpus = self.options.case.task == Task::Run && !machine.is_cpu();
        let must_claim = runs_on_gpus && (self.has_other_slots || machine.devices.len() > 1);
        must_claim.then_some(if worker.gpus.is_empty() { 0 } else { self.index })
    }

    /// The warm worker if it suits the case, or else a new one.
    fn worker_for(
        &mut self,
        case: &Case,
        spec_env: &Environment,
        result: &mut CaseResult,
    ) -> Result<Worker, Diagnostic> {
        let usable = self.gpus.usable();
        if usable.is_empty() {
            let error =
                Diagnostic::error(Code::BackendNoGpuLeft, "every GPU has stopped answering");
            return Err(error.help("check them with the vendor's own tool"));
        }
        self.warm.take_if(|worker| worker.gpus != usable);
        let fits = |worker: &mut Worker| spec_env.is_empty() && (worker.is_fresh || !case.isolate);
        if let Some(worker) = self.warm.take_if(fits) {
            return Ok(worker);
        }
        let starting = Stage::new("starting the worker", None);
        let started = self.start_worker(case, usable, spec_env, result);
        if self.options.case.trace {
            result.report_data.timeline.add_stage(starting, now());
        }
        started.map_err(|failure| failure.at(&case.start()))
    }

    fn start_worker(
        &self,
        case: &Case,
        gpus: Vec<usize>,
        spec_env: &Environment,
        result: &mut CaseResult,
    ) -> Result<Worker, Diagnostic> {
        let backend = self.gpus.backend;
        let Some(wrapper) = self.options.wrapper.clone() else {
            return self.gpus.start_worker(gpus, spec_env).map_err(|unavailable| {
                let when = if spec_env.is_empty() { "again" } else { "under this spec's [env]" };
                let message = format!("{} did not start {when}: {unavailable}", backend.kind);
                Diagnostic::error(Code::RunNoWorker, message).help(unavailable.help)
            });
        };
        let time_limit = self.options.timeout.unwrap_or(case.timeout.max(START_TIMEOUT));
        let wrapper_run = WrapperRun { wrapper, folder: self.next_folder(result)?, time_limit };
        let (environment, gpus) = self.gpus.environment_for(gpus, spec_env);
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

    /// The folder for a round's files: first the case's own, then `round-2` and so on inside it.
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

    fn keep_files(&self, worker: &Worker, mismatch_folder: &Path, result: &mut CaseResult) {
        let folder = match &worker.wrapper_run {
            Some(wrapper_run) => Ok(wrapper_run.folder.clone()),
            None => self.next_folder(result).map_err(|error| error.message.clone()),
        };
        let kept = folder.and_then(|folder| {
            artifacts::keep(&folder, &worker.capture, mismatch_folder)
                .map_err(|error| error.to_string())
        });
        if let Err(why) = kept {
            let message = format!("its files were not all kept: {why}");
            result.diagnostics.push(Diagnostic::warning(Code::RunArtifacts, message));
        }
    }
}
