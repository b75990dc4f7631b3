//! Takes a case from its spec to its plan: its steps, with their order and streams. The stages are:
//!
//! 1. **Setup**: set limits and run setup programs, which may make the case's files.
//! 2. **Plan**: select devices, resolve, compile, and order the steps. Only this shows which
//!    features the case uses, so it repeats with other devices if those selected lack one.
//! 3. **Claim** the GPUs. If there is no room on them, go back to 2, starting at the next GPU.
//! 4. **Finish**: check the plan against the setup and against the files that the case reads.

use std::sync::Arc;

use super::compile::{Compiled, compile_all};
use super::{JobContext, claims, file_conflicts, setup};
use crate::device::Backend;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::execute::Fallible;
use crate::module::Image;
use crate::plan::Plan;
use crate::protocol::Message;
use crate::scenario::{self, Machine, Setup};
use crate::spec::Feature;

/// The most steps that a report draws. A larger drawing would be unreadable.
const RECORDED_STEPS: usize = 200;

pub struct Prepared {
    pub plan: Plan,
    pub compiled: Compiled,
}

/// A callback that gets the images each time the modules have been compiled.
pub type OnCompiled<'a> = &'a dyn Fn(&[Arc<Image>]);

/// How one pass through stage 2 ended.
enum Attempt {
    Planned(Box<Prepared>),
    /// The case holds several GPUs, so they must be selected again, starting at GPU 0.
    NeedsNaturalOrder,
    /// The case uses a feature that the selected devices lack.
    Needs(Spanned<Feature>),
}

/// Runs the four stages. `set_up` does stage 1, if there is any setup, and gives `None` if it only
/// checked the setup and did not run it.
pub fn prepare(
    context: &JobContext<impl Backend>,
    set_up: impl FnOnce(&mut Machine) -> Result<Option<Setup>, Vec<Diagnostic>>,
    on_compiled: OnCompiled,
) -> Result<Prepared, Vec<Diagnostic>> {
    context.link.stage("planning", None);
    let mut machine =
        Machine { rotation: context.job.first_gpu.unwrap_or(0), ..context.machine()? };
    let setup = if context.spec.has_setup() { set_up(&mut machine) } else { Ok(None) };
    let prepared = setup.and_then(|setup| {
        // A case whose setup has run on these GPUs cannot move to others.
        let moves = if setup.is_some() { 0 } else { machine.devices.len() };
        let prepared = plan_and_claim(context, &mut machine, moves, on_compiled)?;
        finish(context, setup.as_ref(), &prepared.plan)?;
        Ok(prepared)
    });
    prepared.map_err(|all| all.into_iter().map(|finding| machine.excuse(finding)).collect())
}

/// Tries one GPU after another. If none has room, the case ends up on the first, and may fail.
fn plan_and_claim(
    context: &JobContext<impl Backend>,
    machine: &mut Machine,
    mut moves: usize,
    on_compiled: OnCompiled,
) -> Result<Prepared, Vec<Diagnostic>> {
    let (&JobContext { job, link, backend, .. }, mut used) = (context, Vec::new());
    loop {
        match try_to_plan(context, machine, &used, on_compiled)? {
            Attempt::NeedsNaturalOrder => machine.rotation = 0,
            Attempt::Needs(feature) => used.push(feature),
            Attempt::Planned(prepared) => {
                if claims::claim_for(job, link, backend, &prepared.plan) || moves == 0 {
                    return Ok(*prepared);
                }
                (machine.rotation, moves, used) = (machine.rotation + 1, moves - 1, Vec::new());
            }
        }
    }
}

fn try_to_plan(
    context: &JobContext<impl Backend>,
    machine: &Machine,
    used: &[Spanned<Feature>],
    on_compiled: OnCompiled,
) -> Result<Attempt, Vec<Diagnostic>> {
    let JobContext { job, spec, link, environment, .. } = *context;
    link.stage("planning", None);
    let (devices, overrides) = (context.select(machine, used)?, context.overrides());
    let mut scenario = scenario::resolve(spec, &job.case, &devices, overrides, environment)?;
    if claims::needs_natural_order(machine, &scenario.held, &scenario.ordinals) {
        return Ok(Attempt::NeedsNaturalOrder);
    }
    let is_new = |feature: &Spanned<Feature>| !used.contains(feature);
    if let Some(feature) = devices.lacks(&scenario, &[]).filter(is_new) {
        return Ok(Attempt::Needs(feature));
    }
    let compiled = compile_all(context, &scenario.units)?;
    on_compiled(&compiled.images);
    link.stage("planning", None);
    // Some features, such as printf, show only in compiled code.
    let lacking = devices.lacks(&scenario, &compiled.images).filter(is_new);
    link.send(&Message::Rounds(scenario.keep_fault_of(job.round)));
    let plan = Plan::new(scenario, &compiled.images)?;
    Ok(lacking.map_or(Attempt::Planned(Box::new(Prepared { plan, compiled })), Attempt::Needs))
}

fn finish(context: &JobContext<impl Backend>, setup: Option<&Setup>, plan: &Plan) -> Fallible {
    let JobContext { job, link, environment, .. } = *context;
    setup.iter().try_for_each(|setup| setup::cover(context, setup, &plan.scenario))?;
    environment.inputs.add_checked_files(&plan.scenario);
    environment.inputs.add_programs(&plan.scenario.actions);
    file_conflicts::check_saves(&plan.scenario, &environment.files_read(), &job.scratch)?;
    link.report_all(plan.warnings.iter().cloned());
    if job.options.is_recorded {
        link.send(&Message::PlanView(plan.view(RECORDED_STEPS)));
    }
    Ok(())
}
