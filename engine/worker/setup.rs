//! A case's setup: the limits that it sets and the programs that it runs before it is planned.

use super::tasks::Outcome;
use super::{JobContext, claims};
use crate::device::{Backend, Device};
use crate::diagnostic::{Cause, Code, Diagnostic, Spanned};
use crate::execute::{Fallible, MergedOutput, Programs, device_failure};
use crate::scenario::{self, Machine, Op, Scenario, Setup};
use crate::spec::Spec;

pub fn resolve(context: &JobContext<impl Backend>, machine: &Machine) -> Outcome<Setup> {
    let devices = context.select(machine, &[])?;
    scenario::resolve_setup(context.spec, &context.job.case, &devices, context.environment)
}

/// Runs the setup and returns it. The settings in `machine` are updated with the new limits.
pub fn run(
    context: &JobContext<impl Backend>,
    machine: &mut Machine,
    programs: &Programs,
    output: &mut MergedOutput,
) -> Outcome<Option<Setup>> {
    let mut setup = resolve(context, machine)?;
    if claims::needs_natural_order(machine, &setup.held, &setup.ordinals) {
        machine.rotation = 0;
        setup = resolve(context, machine)?;
    }
    claims::claim(context.job, context.link, &setup.held, 0, false);
    if !setup.limits.is_empty() {
        set_limits(context, &setup, &setup.ordinals)?;
        *machine = Machine { rotation: machine.rotation, ..context.machine()? };
        // Programs' arguments may use the new settings. The limits keep the values just set.
        let Setup { limits, ordinals, .. } = setup;
        setup = Setup { limits, ordinals, ..resolve(context, machine)? };
    }
    context.environment.inputs.add_programs(&setup.actions);
    if setup.merges_output {
        output.merge()?;
    }
    for action in &setup.actions {
        if let Op::Exec(exec) = &action.op {
            context.link.stage(format!("running `{}`", exec.program), Some(&action.span));
            programs.run(exec, &action.span, &setup.held)?;
        }
    }
    Ok(Some(setup))
}

/// Sets the limits on the devices that planning selected and setup did not. Fails if the planned
/// case has a setup program that was not run.
pub fn cover(context: &JobContext<impl Backend>, setup: &Setup, scenario: &Scenario) -> Fallible {
    setup.check_covers(scenario)?;
    let mut ordinals = scenario.ordinals.clone();
    ordinals.retain(|ordinal| !setup.ordinals.contains(ordinal));
    set_limits(context, setup, &ordinals)
}

fn set_limits(context: &JobContext<impl Backend>, setup: &Setup, ordinals: &[usize]) -> Fallible {
    setup.limits.iter().try_for_each(|Spanned { value: (limit, bytes), span }| {
        let doing = format!("setting the {limit}");
        context.link.stage(&doing, Some(span));
        let set = |&ordinal: &usize| context.backend.open(ordinal)?.set_limit(*limit, *bytes);
        ordinals.iter().try_for_each(set).map_err(|e| device_failure(&e, &doing, Some(span)))
    })
}

/// Makes a missing file a skip, for a task that leaves out setup programs that might create it.
pub fn excuse_missing_file(finding: Diagnostic, spec: &Spec) -> Diagnostic {
    let is_missing = matches!(finding.cause, Some(Cause::MissingFile | Cause::MissingHeader(_)));
    let may_be_made = is_missing && !spec.setup_steps().is_empty();
    let Some(span) = finding.span.as_ref().filter(|_| may_be_made) else { return finding };
    let reason = format!("needs a file that its opening programs may make: {}", finding.message);
    Diagnostic::skip(Code::SkipOpening, reason, span)
}
