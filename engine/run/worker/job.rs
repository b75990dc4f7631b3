//! One job, from its text to its ending.

use std::os::fd::OwnedFd;

use indexmap::IndexSet;

use super::Uplink;
use crate::device::Backend;
use crate::diagnostic::Diagnostic;
use crate::kernel::Cache;
use crate::plan::{Action, Op, Overrides, Scenario};
use crate::run::execute::{execute, system};
use crate::run::programs::Programs;
use crate::run::protocol::{Ending, Job, Message, Task};
use crate::run::texts;
use crate::spec::{Channel, Spec};

/// A picture of more than these is no help.
const RECORDED_STEPS: usize = 200;

/// A job, and all that the worker has to do it with.
pub struct Bench<'a, B> {
    pub job: &'a Job,
    pub backend: &'a B,
    pub cache: &'a Cache,
    pub uplink: &'static Uplink,
}

impl<B: Backend> Bench<'_, B> {
    pub fn work(&self) -> Ending {
        let mut output = Output::default();
        let ending = self.attempt(&mut output).unwrap_or_else(|findings| {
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
        Overrides { mode, covers_all: coverage, drops_guards: !guards, sanitizes: sanitize }
    }

    fn report(&self, findings: Vec<Diagnostic>) {
        findings.into_iter().for_each(|finding| self.uplink.report(finding));
    }

    fn attempt(&self, output: &mut Output) -> Result<Ending, Vec<Diagnostic>> {
        let spec = Spec::from_files(&self.job.case.files)?;
        if self.job.task == Task::Build {
            return self.build(&spec).map(|()| Ending::Complete { spent: false });
        }
        let programs = Programs::new(&spec, &self.job.scratch, self.backend.devices());
        let (plan, products) = self.prepare(&spec, &programs, output)?;
        self.report(plan.warnings.clone());
        let checks = &plan.scenario.checks;
        if self.job.task == Task::Plan || self.job.is_recorded {
            let most = if self.job.task == Task::Plan { usize::MAX } else { RECORDED_STEPS };
            self.uplink.send(&Message::Outline(plan.outline(most)));
        }
        if self.job.task != Task::Run {
            self.report(left_unchecked(&plan.scenario));
            return Ok(Ending::Complete { spent: false });
        }
        self.report(texts::judge_builds(&plan.scenario, &products.parts));
        if checks.iter().any(|check| check.channel() == Some(Channel::Both)) {
            output.merge()?;
        }
        Ok(execute(self, &plan, &products.images, &programs))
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
        Diagnostic::note("run::unchecked", message).at(&first.span)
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
