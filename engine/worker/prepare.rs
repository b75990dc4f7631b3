//! A case to its plan: choose devices, open, resolve, compile, order.

use super::compile::Products;
use super::job::{Bench, Output};
use super::{machine, with_settings};
use crate::device::{Backend, SETTING_NAMES};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::execute::{Programs, failure};
use crate::plan::Plan;
use crate::protocol::{Message, Task};
use crate::scenario;
use crate::scenario::{Allotment, Machine};
use crate::spec::{Feature, Spec};

type Planned = Result<(Plan, Products), Vec<Diagnostic>>;

/// Whether a case that has been turned holds all its devices, which it should then get in order.
pub fn needs_no_turn(machine: &Machine, held: &[usize], ordinals: &[usize]) -> bool {
    machine.turn != 0 && held.len() > 1 && ordinals.iter().all(|ordinal| held.contains(ordinal))
}

impl<B: Backend> Bench<'_, B> {
    /// The plan, with what its units were made into.
    pub fn prepare(&self, spec: &Spec, programs: &Programs, output: &mut Output) -> Planned {
        self.uplink.stage("planning", None);
        let mut machine = self.machine()?;
        machine.turn = self.job.home.unwrap_or(0);
        let planned = self.open(spec, &mut machine, programs, output).and_then(|opening| {
            // One that has opened stays where it did.
            let moves = if opening.is_some() { 0 } else { machine.devices.len() };
            let (plan, images) = self.place(spec, &mut machine, moves)?;
            opening.iter().try_for_each(|opening| self.complete(opening, &plan.scenario))?;
            Ok((plan, images))
        });
        planned.map_err(|findings| {
            let excused = findings.into_iter().map(|finding| machine.excuse(finding));
            excused.map(|finding| self.unless_made_later(finding, spec)).collect()
        })
    }

    /// It has the settings, which cost a context on each device, only if the case may read one.
    pub fn machine(&self) -> Result<Machine, Diagnostic> {
        let mut fields = SETTING_NAMES.iter().chain(&["${"]);
        if !fields.any(|field| self.job.case.mentions(&format!(".{field}"))) {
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
        scenario::select(spec, &self.job.case, machine, self.job.devices, used, self)
    }

    /// Tries one GPU after another for room. With none, it ends where it began, and may fail there.
    fn place(&self, spec: &Spec, machine: &mut Machine, mut moves: usize) -> Planned {
        loop {
            let (plan, products) = self.plan(spec, machine)?;
            if self.claim_room_for(&plan) || moves == 0 {
                return Ok((plan, products));
            }
            (machine.turn, moves) = (machine.turn + 1, moves - 1);
        }
    }

    /// What a case uses shows only once it has devices. If they lack it, it chooses again.
    fn plan(&self, spec: &Spec, machine: &mut Machine) -> Planned {
        let mut used = Vec::new();
        loop {
            self.uplink.stage("planning", None);
            let allotment = self.select(spec, machine, &used)?;
            let mut scenario =
                scenario::resolve(spec, &self.job.case, &allotment, self.overrides(), self)?;
            if needs_no_turn(machine, &scenario.held, &scenario.ordinals) {
                machine.turn = 0;
                continue;
            }
            let is_new = |feature: &Spanned<Feature>| !used.contains(feature);
            if let Some(feature) = allotment.lacks(&scenario, &[]).filter(is_new) {
                used.push(feature);
                continue;
            }
            let products = self.compile(&scenario.units)?;
            if self.job.task == Task::Draft {
                let kernels = products.images.iter().flat_map(|image| image.kernels.clone());
                self.uplink.send(&Message::Kernels(kernels.collect()));
            }
            self.uplink.stage("planning", None);
            let lacking = allotment.lacks(&scenario, &products.images).filter(is_new);
            self.uplink.send(&Message::Rounds(scenario.keep_fault_of(self.job.round)));
            let plan = Plan::new(scenario, &products.images)?;
            match lacking {
                Some(feature) => used.push(feature),
                None => return Ok((plan, products)),
            }
        }
    }
}
