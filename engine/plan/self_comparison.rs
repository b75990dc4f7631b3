//! Refuses an `equals` that compares a buffer with itself, since it could never fail.

use super::Graph;
use super::edges::memory_accesses;
use crate::diagnostic::{Code, Diagnostic, Findings, Span};
use crate::scenario::{
    CheckKind, Effect, Expected, LifetimeEvent, Op, Region, Scenario, Values, owner,
};

/// Reports each such check. The nodes of `graph` are the scenario's actions, with their arguments.
pub fn refuse(scenario: &Scenario, graph: &Graph, errors: &mut Findings) {
    for (index, check) in scenario.checks.iter().enumerate() {
        let CheckKind::Equals { region, expected, .. } = &check.kind else { continue };
        let label = &scenario.buffers[region.buffer].label;
        let error = |message: String| Diagnostic::error(Code::PlanChecksNothing, message);
        let refusal = match &expected.value {
            Expected::Values(Values::Computed(program)) => {
                program.read_of_own_element(region.buffer, &region.range).map(|read| {
                    error(format!("`{}` is the very element that this judges", read.text()))
                        .at(read.span())
                        .help(format!(
                            "for its first value write `{label}.init[i]`; \
                             for a condition on the result, use `all`"
                        ))
                })
            }
            Expected::File(file) => {
                unchanged_since_saved(scenario, graph, index, (region, &file.path)).map(|save| {
                    error(format!("this file is `{label}` itself, which nothing has changed since"))
                        .at(&expected.span)
                        .related(save, "saved here")
                        .help("compare it with a reference, or with what another buffer saved")
                })
            }
            Expected::Values(_) | Expected::Snapshot(_) => None,
        };
        errors.extend(Vec::from_iter(refusal));
    }
}

/// The step that saved `region` to `path`, if neither can change between it and the check.
fn unchanged_since_saved<'a>(
    scenario: &'a Scenario,
    graph: &Graph,
    check: usize,
    (region, path): (&Region, &std::path::Path),
) -> Option<&'a Span> {
    let steps = || scenario.actions.iter().zip(graph.raw_nodes());
    let moment = steps().position(|(action, _)| matches!(action.op, Op::Check(at) if at == check));
    let buffer = owner(&scenario.buffers, region.buffer);
    for (action, node) in steps().take(moment.unwrap_or(usize::MAX)).rev() {
        if let Op::Save { region: saved, path: to } = &action.op
            && to == path
        {
            let is_same = saved.buffer == region.buffer && saved.range == region.range;
            return is_same.then_some(&action.span);
        }
        let accesses = memory_accesses(scenario, action, &node.weight);
        if action.op.runs_external_code()
            || matches!(action.op.lifetime_event(), Some((LifetimeEvent::Allocates, _)))
            || accesses.iter().any(|it| it.buffer == buffer && it.effect == Effect::Writes)
        {
            return None;
        }
    }
    None
}
