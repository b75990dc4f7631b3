//! Decides whether a case's result could depend on memory that nothing wrote.
//!
//! Unwritten memory starts as poison, a pattern that a check recognises if it arrives unchanged.
//! Once a kernel or a `call` has read poison it may become any value, and only a rerun with other
//! bytes there (a [`crate::scenario::Filler`]) shows that.

use std::sync::Arc;

use super::Plan;
use super::arguments::{self, Passed};
use crate::module::{Image, Kernel};
use crate::scenario::{Buffer, BufferId, LifetimeEvent, Op, Region, Store, owner};
use crate::spec::Order;

impl Plan {
    /// Returns `false` only where it is certain that no kernel or `call` reads unwritten memory.
    pub fn may_read_unwritten(&self, images: &[Arc<Image>]) -> bool {
        let (scenario, buffers) = (&self.scenario, &self.scenario.buffers[..]);
        let mut unwritten = Vec::from_iter((0..buffers.len()).map(|id| has_poison(buffers, id)));
        // Under explicit order a copy may spread poison, or fail to replace it, at any time.
        let is_in_file_order = scenario.order == Order::Inferred;
        if !is_in_file_order && unwritten.contains(&true) {
            unwritten.fill(true);
        }
        let replaces_all =
            |region: &Region| is_in_file_order && region.range == (0..buffers[region.buffer].len);

        for (action, node) in scenario.actions.iter().zip(self.graph.node_weights()) {
            let is_unwritten = |region: &Region| unwritten[owner(buffers, region.buffer)];
            if let Op::Launch(launch) = &action.op {
                let unit = scenario.loads[launch.load].unit;
                let Some(kernel) = images[unit].kernels.get(launch.kernel) else { continue };
                let passed = Vec::from_iter(arguments::passed(&node.arguments, kernel));
                let given = passed.iter().filter(|it| !it.is_only_stored(kernel, buffers));
                let reached = launch.reaches.iter().chain(&node.kept).map(|it| &it.region);
                // Only the CPU device also poisons shared memory, the heap and locals.
                let has_more_to_fill = scenario.units[unit].request.target.is_cpu();
                if given.map(|it| it.region).chain(reached).any(is_unwritten)
                    || has_more_to_fill && !stays_in_its_buffers(kernel, &passed, buffers)
                {
                    return true;
                }
            } else if action.op.runs_external_code() {
                if action.op.accesses(scenario).iter().any(|(region, _)| is_unwritten(region)) {
                    return true;
                }
            } else if let Some(Store { to, from, has_gaps }) = action.op.store() {
                let stays_unwritten = unwritten[to.buffer] && (has_gaps || !replaces_all(to));
                unwritten[to.buffer] = stays_unwritten || from.is_some_and(is_unwritten);
            }
            if let Some((LifetimeEvent::Allocates, region)) = action.op.lifetime_event() {
                unwritten[region.buffer] |= has_poison(buffers, region.buffer);
            }
        }
        false
    }
}

fn has_poison(buffers: &[Buffer], id: BufferId) -> bool {
    buffers[id].fields().chain([id]).any(|member| buffers[member].starts_unwritten())
}

/// Whether the launch can read no shared memory, heap, unset local or guard.
///
/// A guard is the known bytes on each side of a buffer. An elementwise kernel reads only at an
/// index where it also stores. If the buffer that it reads is as long as the one that it stores to,
/// a read of a guard comes with a store into a guard, and guards are checked.
fn stays_in_its_buffers(kernel: &Kernel, passed: &[Passed], buffers: &[Buffer]) -> bool {
    let extent = |parameter: usize| {
        let passed = passed.iter().find(|it| it.parameter == parameter)?;
        let (buffer, start) = (&buffers[passed.region.buffer], passed.region.range.start);
        passed.has_own_type(buffers).then_some((start, buffer.len.saturating_sub(start)))
    };
    let covers = |&(read, stored): &(usize, usize)| {
        extent(read).zip(extent(stored)).is_some_and(|(a, b)| a.0 >= b.0 && a.1 >= b.1)
    };
    kernel.accesses.elementwise.as_ref().is_some_and(|pairs| pairs.iter().all(covers))
}
