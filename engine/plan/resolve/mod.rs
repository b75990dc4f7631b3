//! A case and its devices to a [`Scenario`], with every error that can be found in one pass.

mod action;
mod buffers;
mod checks;
mod context;
mod data;
mod file;
mod labels;
mod loops;
mod modules;
mod ops;
mod placement;
mod steps;

pub(super) use self::buffers::BufferTable;
pub(super) use self::context::{Context, Facts};
use super::{Allotment, Outside, Scenario};
use crate::diagnostic::{Diagnostic, Findings};
use crate::spec::{Case, Order, Spec};

pub fn resolve(
    spec: &Spec,
    case: &Case,
    allotment: &Allotment,
    outside: &dyn Outside,
) -> Result<Scenario, Vec<Diagnostic>> {
    let mut errors = Findings::default();
    let (facts, no_buffers) = (Facts::new(allotment), BufferTable::default());
    let context = Context { spec, case, outside, facts: &facts, buffers: &no_buffers };
    let table = buffers::declare(context, &mut errors);
    let context = Context { buffers: &table, ..context };

    let order = (spec.order.as_ref())
        .and_then(|order| errors.keep(order.get(&context.scope(&[], None))))
        .map_or(Order::Inferred, |order| *order);
    let steps = steps::flatten(context, &mut errors);
    let checks = checks::resolve(context, &mut errors);
    if errors.is_empty() {
        steps.labels.check_afters(&steps.actions, &checks, &mut errors);
        steps.labels.check_waits(&steps.actions, &mut errors);
    }
    let has_verdict = !checks.is_empty() || steps.actions.iter().any(|a| a.outcomes.is_some());
    if errors.is_empty() && !has_verdict {
        let error = Diagnostic::error("plan::checks_nothing", "this case checks nothing");
        let help = "add an [[expect]] that applies to it, or an `error` on a step";
        errors.add(error.at(&case.start()).help(help));
    }
    errors.into_result()?;
    Ok(Scenario {
        order,
        ordinals: allotment.ordinals.clone(),
        units: steps.modules.units,
        loads: steps.modules.loads,
        actions: steps.actions,
        checks,
        buffers: table.buffers,
    })
}
