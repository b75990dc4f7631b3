//! One job, from its text to its ending.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexSet;

use super::last_spec::LastSpec;
use super::program_files;
use crate::compile::Cache;
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::execute::{Programs, Uplink, execute, system};
use crate::protocol::{Ending, Job, Message, Task, texts};
use crate::scenario::{Action, Op, Overrides, Scenario};
use crate::spec::{Channel, Spec};

/// A picture of more than these is no help.
const RECORDED_STEPS: usize = 200;

/// A job, and all that the worker has to do it with.
pub struct Bench<'a, B> {
    pub job: &'a Job,
    pub backend: &'a B,
    pub cache: &'a Cache,
    pub uplink: &'static Uplink,
    /// The files that planning has read.
    pub planned_from: &'a Mutex<IndexSet<PathBuf>>,
}

impl<B: Backend> Bench<'_, B> {
    pub fn work(&self, last_spec: &LastSpec) -> Ending {
        let mut output = Output::default();
        let spec = last_spec.decode(&self.job.case.files);
        let ending =
            spec.and_then(|spec| self.attempt(&spec, &mut output)).unwrap_or_else(|findings| {
                self.report(findings);
                Ending::Refused
            });
        // An isolated case's output goes on through the worker's exit.
        if !self.job.case.isolate {
            output.separate();
        }
        ending
    }

    pub(super) fn overrides(&self) -> Overrides {
        let Job { mode, coverage, guards, sanitize, .. } = *self.job;
        Overrides {
            mode,
            covers_all: coverage,
            drops_guards: !guards,
            filler: self.job.variation.filler,
            sanitizes: sanitize,
        }
    }

    /// Tells a run that watches of files that the case depends on.
    pub(super) fn name_inputs(&self, paths: impl IntoIterator<Item = PathBuf>) {
        if self.job.is_watched {
            // Its scratch folder has a new name each time.
            let lasting = paths.into_iter().filter(|path| !path.starts_with(&self.job.scratch));
            self.uplink.send(&Message::Inputs(lasting.collect()));
        }
    }

    /// Tells a run that watches of the programs that these steps run.
    pub(super) fn name_programs(&self, actions: &[Action]) {
        // The turns of a loop mostly run the same command.
        let mut seen = HashSet::new();
        for action in actions.iter().filter(|_| self.job.is_watched) {
            if let Op::Exec(exec) = &action.op
                && seen.insert((&action.span, &exec.program, &exec.arguments, &exec.environment))
            {
                let files = [&action.span.file, &self.job.case.start().file];
                let [own, outer] = files.map(|file| file.with_file_name(""));
                let found = program_files::of(exec, [&own, &outer], &self.job.scratch);
                let lasting = found.into_iter().filter(|path| !path.starts_with(&self.job.scratch));
                self.uplink.send(&Message::ProgramFiles(lasting.collect()));
            }
        }
    }

    fn report(&self, findings: Vec<Diagnostic>) {
        findings.into_iter().for_each(|finding| self.uplink.report(finding));
    }

    fn attempt(&self, spec: &Spec, output: &mut Output) -> Result<Ending, Vec<Diagnostic>> {
        if self.job.task == Task::Build {
            return self.build(spec).map(|()| Ending::Complete { spent: false });
        }
        let programs = Programs::new(spec, &self.job.scratch, self.backend.devices());
        let (plan, products) = std::thread::scope(|scope| {
            // A context takes about as long as a compile. A program may need the GPU to itself.
            static HAS_CONTEXT: AtomicBool = AtomicBool::new(false);
            let is_due =
                self.job.task == Task::Run && !spec.modules.is_empty() && !spec.has_opening();
            if is_due && !HAS_CONTEXT.swap(true, Relaxed) {
                let ordinal = self.job.home.unwrap_or(0) % self.backend.devices().len().max(1);
                scope.spawn(move || self.backend.open(ordinal).map(drop));
            }
            self.prepare(spec, &programs, output)
        })?;
        self.name_checked_files(&plan.scenario);
        self.name_programs(&plan.scenario.actions);
        self.check_saves(&plan.scenario)?;
        self.report(plan.warnings.clone());
        let checks = &plan.scenario.checks;
        if self.job.task == Task::Plan || self.job.is_recorded {
            let most = if self.job.task == Task::Plan { usize::MAX } else { RECORDED_STEPS };
            self.uplink.send(&Message::Outline(plan.outline(most)));
        }
        if let Task::Export(language) = self.job.task {
            self.export(spec, (&plan, &products), language)?;
        }
        if self.job.task != Task::Run {
            self.report(left_unchecked(&plan.scenario));
            return Ok(Ending::Complete { spent: false });
        }
        self.look_for_namesakes(&plan.scenario);
        self.report(texts::judge_builds(&plan.scenario, &products.parts));
        if checks.iter().any(|check| check.channel() == Some(Channel::Both)) {
            output.merge()?;
        }
        let ending = execute(self, &plan, &products.images, &programs);
        self.report(Vec::from_iter(programs.finish().err().map(|error| system(&error))));
        Ok(ending)
    }
}

/// A note that names the programs and functions that only `run` tries.
fn left_unchecked(scenario: &Scenario) -> Vec<Diagnostic> {
    let is_foreign = |action: &&Action| matches!(action.op, Op::Exec(_) | Op::Call(_));
    let foreign = || scenario.actions.iter().filter(is_foreign);
    let names: IndexSet<String> =
        foreign().map(|action| format!("`{}`", scenario.describe(&action.op))).collect();
    let note = foreign().next().map(|first| {
        let message = format!("not run, and so unchecked: {}", Vec::from_iter(names).join(", "));
        Diagnostic::note(Code::RunUnchecked, message).at(&first.span)
    });
    Vec::from_iter(note)
}

/// This process's stderr, if it has been put aside to make one pipe of the two.
#[derive(Default)]
pub struct Output(Option<OwnedFd>);

impl Output {
    pub fn merge(&mut self) -> Result<(), Diagnostic> {
        if self.0.is_none() {
            let saved = rustix::io::fcntl_dupfd_cloexec(std::io::stderr(), 3)
                .and_then(|saved| rustix::stdio::dup2_stderr(std::io::stdout()).map(|()| saved));
            self.0 = Some(saved.map_err(|error| system(&error.into()))?);
        }
        Ok(())
    }

    fn separate(self) {
        self.0.into_iter().for_each(|saved| _ = rustix::stdio::dup2_stderr(saved));
    }
}
