//! Lists the modules that `hipscen build` must compile, knowing only a target and no real device.
//!
//! A step whose `when` or loops cannot be evaluated without the real machine is assumed to run.

use super::{
    BufferTable, CaseDevices, Context, Modules, Overrides, buffers, checks, loops, pointers,
};
use crate::diagnostic::{Diagnostic, Findings};
use crate::expr::Value;
use crate::scenario::{Assignment, PlanEnvironment, Unit};
use crate::spec::{Case, Formula, Spec, Step, Subject, TextSource, Verb};

pub fn units_to_build(
    spec: &Spec,
    case: &Case,
    assignment: &Assignment,
    overrides: Overrides,
    environment: &dyn PlanEnvironment,
) -> Result<Vec<Unit>, Vec<Diagnostic>> {
    let (facts, no_buffers) = (CaseDevices::new(assignment), BufferTable::default());
    let context = Context { spec, case, environment, facts: &facts, buffers: &no_buffers };
    let table = buffers::declare(context, &mut Findings::default());
    let context = Context { buffers: &table, ..context };
    let (loops, modules, errors) = Default::default();
    let mut walk = Walk { context, loops, modules, errors };
    spec.steps.iter().for_each(|step| walk.step(step, 0));
    pointers::symbols(context, &mut walk.modules, &mut walk.errors);
    for expectation in &spec.expectations {
        if let Subject::Text { source, .. } = &expectation.subject
            && matches!(source, TextSource::Build { .. } | TextSource::Assembly(_))
        {
            for device in walk.devices(&expectation.when) {
                let scope = context.scope(&[], Some(device));
                walk.errors.keep(checks::text_source(source, &scope, &mut walk.modules));
            }
        }
    }
    walk.errors.into_result().map(|()| walk.modules.into_units(overrides))
}

struct Walk<'a> {
    context: Context<'a>,
    loops: Vec<(&'a str, Value)>,
    modules: Modules,
    errors: Findings,
}

impl<'a> Walk<'a> {
    /// The devices on which `when` is not known to be false.
    fn devices(&self, when: &Option<Formula>) -> Vec<usize> {
        let may_hold = |&device: &usize| {
            let scope = self.context.scope(&self.loops, Some(device));
            when.as_ref().is_none_or(|when| when.holds(&scope).unwrap_or(true))
        };
        (0..self.context.facts.count()).filter(may_hold).collect()
    }

    /// Visits the step in each iteration of its loops, from the loop at `depth` inwards.
    fn step(&mut self, step: &'a Step, depth: usize) {
        if let Some((name, written)) = step.loops.get_index(depth) {
            let scope = self.context.scope(&self.loops, Some(0));
            let values = loops::sequence(&written.value, &scope, || true);
            let Ok(values) = values else { return self.step(step, depth + 1) };
            for value in values {
                self.loops.push((name, value));
                self.step(step, depth + 1);
                self.loops.pop();
            }
            return;
        }
        let devices = self.devices(&step.when);
        if let Verb::Launch(launch) = &step.verb {
            for device in devices {
                let scope = self.context.scope(&self.loops, Some(device));
                self.errors.keep(self.modules.find(launch, device, false, &scope));
            }
        } else if !devices.is_empty() {
            step.inner_steps().iter().for_each(|step| self.step(step, 0));
        }
    }
}
