//! Finds the inputs that a check trusts, though the kernel under test may have overwritten them.
//!
//! `equals = "x[i] * x[i]"` reads `x` as it is after the run, so a kernel that zeroes both `x` and
//! its output would pass. Where the spec can only have meant `x.init`, `x` must be unchanged.

use std::collections::HashSet;

use super::Plan;
use super::edges::memory_accesses;
use crate::scenario::{BufferId, Check, CheckKind, Effect, Values, owner};

impl Plan {
    /// For each check, the buffers that must still equal their `init` when it is judged.
    pub fn trusted_inputs(&self) -> Vec<Vec<BufferId>> {
        let scenario = &self.scenario;
        let (buffers, checks) = (&scenario.buffers, &scenario.checks);
        let stores = scenario.actions.iter().filter_map(|action| action.op.store());
        let copied_or_filled: HashSet<BufferId> = stores.map(|store| store.to.buffer).collect();
        let written: HashSet<BufferId> = self.writes().map(|(buffer, _)| buffer).collect();
        // For each buffer, how many of its elements are the subject of some check.
        let mut judged = vec![0; buffers.len()];
        checks.iter().filter_map(Check::subject).for_each(|it| judged[it.buffer] += it.range.len());
        // A check that reads both `x` and `x.init` expects `x` to change.
        let read_both_ways: HashSet<BufferId> = (checks.iter().map(Check::inputs))
            .flat_map(|inputs| {
                let is_read_now = |id| inputs.iter().any(|it| it.buffer == id && !it.initial);
                let initial = inputs.iter().filter(|it| it.initial).map(|it| it.buffer);
                initial.filter(move |&id| is_read_now(id))
            })
            .collect();
        // A buffer that starts as zeros is cleared to take a result, and holds no input.
        let has_data = |id: BufferId| !matches!(buffers[id].init, None | Some(Values::Constant(0)));

        let of_check = |check: &Check| {
            let subject = check.subject().map(|region| region.buffer);
            let results = match check.kind {
                CheckKind::Equals { .. } => Vec::from_iter(subject),
                // A condition may be about how the steps change its inputs, so only its buffers
                // with no data count as results.
                _ => (check.reads(buffers).iter().map(|region| region.buffer))
                    .filter(|&id| !has_data(id))
                    .collect(),
            };
            let is_trusted = |&id: &BufferId| {
                let own = check.subject().filter(|region| region.buffer == id);
                has_data(id)
                    && written.contains(&owner(buffers, id))
                    && judged[id] - own.map_or(0, |region| region.range.len()) < buffers[id].len
                    && (own.is_none() || results.contains(&id))
                    && !read_both_ways.contains(&id)
                    && !copied_or_filled.contains(&owner(buffers, id))
                    && self.may_be_overwritten(id, &results)
            };
            let read_now = check.inputs().iter().filter(|input| !input.initial);
            read_now.map(|input| input.buffer).filter(is_trusted).collect()
        };
        checks.iter().map(of_check).collect()
    }

    /// Whether one step may write both `input` and a buffer that `results` are computed from. A
    /// step that may write only `input` is meant to change it.
    fn may_be_overwritten(&self, input: BufferId, results: &[BufferId]) -> bool {
        let (scenario, buffers) = (&self.scenario, &self.scenario.buffers);
        let input = owner(buffers, input);
        let mut sources: HashSet<_> = results.iter().map(|&id| owner(buffers, id)).collect();
        let is_a_result = sources.contains(&input);
        scenario.actions.iter().zip(self.graph.raw_nodes()).rev().any(|(action, node)| {
            let accesses = memory_accesses(scenario, action, &node.weight);
            let written = || accesses.iter().filter(|it| it.effect == Effect::Writes);
            if !written().any(|it| sources.contains(&it.buffer)) {
                return false;
            }
            let used = accesses.iter().map(|it| it.buffer);
            sources.extend(used.filter(|&id| id != input || is_a_result));
            written().any(|it| it.buffer == input)
        })
    }
}
