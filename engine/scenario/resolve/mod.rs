//! Resolves a case on its devices to a [`Scenario`], with every error that one pass can find.

mod action;
mod buffers;
mod build_units;
mod checks;
mod context;
mod data;
mod host;
mod labels;
mod loops;
mod modules;
mod ops;
mod placement;
mod pointers;
mod setup;
mod shapes;
mod steps;
mod transfers;
mod unit;

pub use buffers::BufferTable;
pub use build_units::units_to_build;
pub use context::{CaseDevices, Context};
use context::{EntryNames, EntryScope};
pub use labels::{BUILT_IN_STREAMS, unknown_step, unknown_stream};
use modules::Modules;
use ops::OpResolver;
pub use setup::{Setup, resolve_setup};

use super::{Action, Assignment, Filler, PlanEnvironment, Scenario, reach};
use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::spec::{Case, Mode, Order, Spec};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// What the command line changes in every spec.
#[derive(Clone, Copy, Default)]
pub struct Overrides {
    pub mode: Option<Mode>,
    pub covers_all: bool,
    pub drops_guards: bool,
    pub filler: Filler,
    pub sanitizes: bool,
}

pub fn resolve(
    spec: &Spec,
    case: &Case,
    assignment: &Assignment,
    overrides: Overrides,
    environment: &dyn PlanEnvironment,
) -> Result<Scenario, Vec<Diagnostic>> {
    let mut errors = Findings::default();
    let (facts, no_buffers) = (CaseDevices::new(assignment), BufferTable::default());
    let context = Context { spec, case, environment, facts: &facts, buffers: &no_buffers };
    let mut table = buffers::declare(context, &mut errors);
    for buffer in table.buffers.iter_mut().filter(|_| overrides.drops_guards) {
        (buffer.guarded, buffer.poisoned) = (false, false);
    }
    table.buffers.iter_mut().for_each(|buffer| buffer.filler = overrides.filler);
    let context = Context { buffers: &table, ..context };

    let order = (spec.order.as_ref())
        .and_then(|order| errors.keep(order.get(&context.scope(&[], None))))
        .map_or(Order::Inferred, |order| *order);
    let written_mode =
        (spec.mode.as_ref()).and_then(|mode| errors.keep(mode.get(&context.scope(&[], None))));
    let graph_mode = (overrides.mode.or(written_mode.as_deref().copied()) == Some(Mode::Graph))
        .then(|| spec.mode.as_ref().map_or(case.start(), |mode| mode.span.clone()));
    let writes_profiles = errors.keep(unit::profiling(context)).is_some_and(|asked| asked.coverage);
    let mut steps = steps::flatten(context, &spec.steps, &mut errors);
    let symbols = pointers::symbols(context, &mut steps.modules, &mut errors);
    let checks = checks::resolve(context, &mut steps.modules, &mut errors);
    steps.modules.check_unused(context, &mut errors);
    if errors.is_empty() {
        errors.keep(facts.ranges.check());
        steps.labels.check_afters(&steps.actions, &checks, &mut errors);
        steps.labels.check_streams(&steps.actions, &mut errors);
        host::check_saves(&steps.actions, &mut errors);
        host::check_exit_afters(&steps.actions, &checks, &mut errors);
        setup::check_afters(&steps.actions, &checks, &mut errors);
    }
    let is_a_test = |action: &Action| action.outcomes.is_some() || action.op.runs_external_code();
    let has_verdict = !checks.is_empty() || steps.actions.iter().any(is_a_test);
    if errors.is_empty() && !has_verdict {
        let error = Diagnostic::error(Code::PlanChecksNothing, "this case checks nothing");
        let help = "add an [[expect]] that applies to it, or an `error` on a step";
        errors.add(error.at(&case.start()).help(help));
    }
    errors.into_result()?;
    symbols.into_iter().for_each(|(id, symbol)| table.buffers[id].symbol = Some(symbol));
    let held = facts.held(&steps.actions, &table.buffers);
    let mut scenario = Scenario {
        order,
        graph_mode,
        graphs_span_devices: environment.graphs_span_devices(),
        writes_profiles,
        ordinals: assignment.ordinals.clone(),
        held,
        loads: std::mem::take(&mut steps.modules.loads),
        units: steps.modules.into_units(overrides),
        actions: steps.actions,
        checks,
        buffers: table.buffers,
    };
    let mut errors = Findings::default();
    reach::follow(&mut scenario, &mut errors);
    errors.into_result().map(|()| scenario)
}
