//! A case to its plan: choose devices, open, resolve, compile, order.

use std::sync::Arc;

use super::job::{Bench, Output};
use super::outside::ThisMachine;
use super::{machine, with_settings};
use crate::device::{Backend, Device, SETTING_NAMES};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::kernel::Image;
use crate::plan::{self, Allotment, Machine, Op, Plan};
use crate::run::execute::failure;
use crate::run::programs::Programs;
use crate::run::protocol::Task;
use crate::spec::{Feature, Spec};

type Planned = Result<(Plan, Vec<Arc<Image>>), Vec<Diagnostic>>;

impl<B: Backend> Bench<'_, B> {
    /// The plan, with an image for each of its units.
    pub fn prepare(&self, spec: &Spec, programs: &Programs, output: &mut Output) -> Planned {
        self.uplink.stage("planning", None);
        let mut machine = self.machine()?;
        let opened = self.open(spec, &machine, programs, output);
        if opened == Ok(true) {
            machine = self.machine()?;
        }
        let planned = opened.and_then(|_| self.plan(spec, &machine));
        planned.map_err(|findings| {
            let excused =
                findings.into_iter().map(|finding| machine.excuse(finding, &self.job.case));
            excused.map(|finding| self.unless_made_later(finding, spec)).collect()
        })
    }

    fn machine(&self) -> Result<Machine, Diagnostic> {
        if !SETTING_NAMES.iter().any(|name| self.job.case.mentions(&format!(".{name}"))) {
            return Ok(machine(self.backend));
        }
        with_settings(self.backend, &[])
            .map_err(|error| failure(&error, "reading a device's settings", None))
    }

    pub fn select<'m>(
        &self,
        spec: &Spec,
        machine: &'m Machine,
        used: &[Spanned<Feature>],
    ) -> Result<Allotment<'m>, Diagnostic> {
        plan::select(
            spec,
            &self.job.case,
            machine,
            self.job.devices,
            used,
            &ThisMachine(self.backend),
        )
    }

    /// Sets the case's limits and runs its opening programs. Says whether a setting has changed.
    fn open(
        &self,
        spec: &Spec,
        machine: &Machine,
        programs: &Programs,
        output: &mut Output,
    ) -> Result<bool, Vec<Diagnostic>> {
        if !spec.has_opening() {
            return Ok(false);
        }
        let allotment = self.select(spec, machine, &[])?;
        let opening = plan::opening(spec, &self.job.case, &allotment, &ThisMachine(self.backend))?;
        if self.job.task != Task::Run {
            return Ok(false);
        }
        for Spanned { value: (limit, bytes), span } in &opening.limits {
            let set = |&ordinal: &usize| self.backend.open(ordinal)?.set_limit(*limit, *bytes);
            (allotment.ordinals.iter().try_for_each(set))
                .map_err(|error| failure(&error, &format!("setting the {limit}"), Some(span)))?;
        }
        if opening.merges_output {
            output.merge()?;
        }
        for action in &opening.actions {
            if let Op::Exec(exec) = &action.op {
                self.uplink.stage(format!("running `{}`", exec.program), Some(&action.span));
                programs.run(exec, &action.span, &opening.held)?;
            }
        }
        Ok(!opening.limits.is_empty())
    }

    /// What a case uses shows only once it has devices. If they lack it, it chooses again.
    fn plan(&self, spec: &Spec, machine: &Machine) -> Planned {
        let mut used = Vec::new();
        loop {
            self.uplink.stage("planning", None);
            let allotment = self.select(spec, machine, &used)?;
            let scenario =
                plan::resolve(spec, &self.job.case, &allotment, &ThisMachine(self.backend))?;
            let is_new = |feature: &Spanned<Feature>| !used.contains(feature);
            if let Some(feature) = allotment.lacks(&scenario, &[]).filter(is_new) {
                used.push(feature);
                continue;
            }
            let images = self.compile(&scenario.units)?;
            self.uplink.stage("planning", None);
            let lacking = allotment.lacks(&scenario, &images).filter(is_new);
            let plan = Plan::new(scenario, &images)?;
            match lacking {
                Some(feature) => used.push(feature),
                None => return Ok((plan, images)),
            }
        }
    }

    /// Only `run` runs the opening programs, so the others cannot miss a file that those may make.
    pub fn unless_made_later(&self, finding: Diagnostic, spec: &Spec) -> Diagnostic {
        let is_missing_file =
            ["No such file or directory", "file not found", "is not a folder", "open source file"]
                .iter()
                .any(|words| finding.message.contains(words));
        match &finding.span {
            Some(span)
                if is_missing_file
                    && self.job.task != Task::Run
                    && !spec.opening_steps().is_empty() =>
            {
                let reason =
                    format!("needs a file that its opening programs may make: {}", finding.message);
                Diagnostic::skip("opening", reason, span)
            }
            _ => finding,
        }
    }
}
