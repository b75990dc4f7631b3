//! Finds the memory that a launch may reach through a pointer that an earlier step has kept.
//!
//! A spec declares its `ptr` buffers, and [`crate::scenario::reach`] follows those. A kernel can
//! also keep an address in a 64-bit integer, a struct or a variable of its module. We cannot tell
//! whether it does, so later steps that use such a place are ordered as if it did.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Node;
use super::arguments::{self, Passed};
use crate::element::ElementType;
use crate::module::{Image, ParameterKind};
use crate::scenario::{Action, Buffer, BufferId, Effect, Op, Reached, Region, Scenario, Store};

/// The memory that some pointers may lead to: for each buffer, the part that a step was given.
#[derive(Clone, Default)]
struct Targets(IndexMap<BufferId, Reached>);

impl Targets {
    /// Adds `region`, and returns whether that added any elements, or any permission to write.
    fn add(&mut self, region: &Region, may_write: bool) -> bool {
        let Some(known) = self.0.get_mut(&region.buffer) else {
            let reached = Reached { region: region.clone(), is_variable: false, may_write };
            return self.0.insert(region.buffer, reached).is_none();
        };
        let before = (known.region.range.clone(), known.may_write);
        known.region.range = hull(&before.0, &region.range);
        known.may_write |= may_write;
        before != (known.region.range.clone(), known.may_write)
    }

    fn extend(&mut self, other: &Self) {
        other.0.values().for_each(|it| _ = self.add(&it.region, it.may_write));
    }
}

fn hull(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.min(other.start)..one.end.max(other.end)
}

/// The places that may hold pointers after the spec's steps so far, each with their targets.
#[derive(Default)]
struct Holders {
    /// Disjoint slices of buffers. The key is the buffer and the start, and the value has the end.
    slices: BTreeMap<(BufferId, usize), (usize, Targets)>,
    variables_by_load: HashMap<usize, Targets>,
}

impl Holders {
    fn overlapping(&self, region: &Region) -> impl Iterator<Item = (Range<usize>, &Targets)> {
        let before_its_end =
            self.slices.range((region.buffer, 0)..(region.buffer, region.range.end));
        let slices = before_its_end.rev().map(|(&(_, start), (end, held))| (start..*end, held));
        slices.take_while(|(slice, _)| slice.end > region.range.start)
    }

    fn store(&mut self, region: &Region, targets: &Targets) {
        if targets.0.is_empty() || region.range.is_empty() {
            return;
        }
        let (mut range, mut held) = (region.range.clone(), targets.clone());
        for slice in Vec::from_iter(self.overlapping(region).map(|(slice, _)| slice)) {
            range = hull(&range, &slice);
            let earlier = self.slices.remove(&(region.buffer, slice.start));
            earlier.iter().for_each(|(_, earlier)| held.extend(earlier));
        }
        self.slices.insert((region.buffer, range.start), (range.end, held));
    }

    /// All that a step reaches, at any depth, from its `uses` and from the variables of `load`,
    /// which is its module as loaded on its device.
    fn reach(&self, uses: &[Use], load: Option<usize>) -> Targets {
        let variables = load.and_then(|load| self.variables_by_load.get(&load));
        let mut found = variables.cloned().unwrap_or_default();
        let read = uses.iter().filter(|it| it.is_read).map(|it| &it.region);
        let mut pending =
            Vec::from_iter(read.chain(found.0.values().map(|it| &it.region)).cloned());
        while let Some(region) = pending.pop() {
            for target in self.overlapping(&region).flat_map(|(_, held)| held.0.values()) {
                if found.add(&target.region, target.may_write) {
                    pending.push(target.region.clone());
                }
            }
        }
        found
    }
}

/// Memory that a step is given.
struct Use {
    region: Region,
    may_write: bool,
    /// Whether the step may do more than store to it, such as read it or keep its address.
    is_read: bool,
    may_take_a_pointer: bool,
}

/// Fills in each launch's [`Node::kept`]. `nodes` has one node for each action.
pub fn follow(scenario: &Scenario, images: &[Arc<Image>], nodes: &mut [Node]) {
    let mut holders = Holders::default();
    let mut rest = nodes;
    for copies in scenario.actions.chunk_by(|_, next| next.joins_previous) {
        let nodes;
        (nodes, rest) = rest.split_at_mut(copies.len());
        let steps = Vec::from_iter(copies.iter().zip(&*nodes).map(|(action, node)| {
            let load = if let Op::Launch(launch) = &action.op { Some(launch.load) } else { None };
            (uses(scenario, images, action, node), load)
        }));
        if let Some(Store { from: Some(from), to, .. }) = copies[0].op.store() {
            let mut copied = Targets::default();
            holders.overlapping(from).for_each(|(_, held)| copied.extend(held));
            holders.store(to, &copied);
        }
        // A launch on `each` device runs on all at once, so all store before any is followed.
        for (uses, load) in &steps {
            let has_variables =
                load.is_some_and(|load| images[scenario.loads[load].unit].has_writable_variables);
            assume_all_stored(&mut holders, uses, *load, has_variables, &scenario.buffers);
        }
        for ((uses, load), node) in steps.iter().zip(nodes) {
            node.kept = holders.reach(uses, *load).0.into_values().collect();
        }
    }
}

/// Assumes that a step stores every pointer that it has in every place that could hold one.
fn assume_all_stored(
    holders: &mut Holders,
    uses: &[Use],
    load: Option<usize>,
    has_variables: bool,
    buffers: &[Buffer],
) {
    let mut pointers = holders.reach(uses, load);
    let reached = pointers.0.values().filter(|it| it.may_write);
    let reached = reached.map(|it| &it.region).filter(|it| has_wide_integers(buffers, it.buffer));
    let given = uses.iter().filter(|it| it.may_write && it.may_take_a_pointer);
    let places = Vec::from_iter(reached.chain(given.map(|it| &it.region)).cloned());
    if places.is_empty() && !has_variables {
        return;
    }
    for given in uses.iter().filter(|it| it.is_read) {
        pointers.add(&given.region, given.may_write);
    }
    places.iter().for_each(|place| holders.store(place, &pointers));
    if let Some(load) = load.filter(|_| has_variables) {
        holders.variables_by_load.insert(load, pointers);
    }
}

fn uses(scenario: &Scenario, images: &[Arc<Image>], action: &Action, node: &Node) -> Vec<Use> {
    let buffers = &scenario.buffers;
    let plain = |region: &Region, may_write| Use {
        region: region.clone(),
        may_write,
        is_read: true,
        may_take_a_pointer: has_wide_integers(buffers, region.buffer),
    };
    if action.op.runs_external_code() {
        let accesses = action.op.accesses(scenario);
        return accesses.iter().map(|(it, effect)| plain(it, *effect == Effect::Writes)).collect();
    }
    let Op::Launch(launch) = &action.op else { return Vec::new() };
    let kernel = images[scenario.loads[launch.load].unit].kernels.get(launch.kernel);
    let passed = kernel.into_iter().flat_map(|kernel| {
        arguments::passed(&node.arguments, kernel).map(move |passed| {
            let plain = plain(passed.region, passed.may_write);
            let is_read = !passed.is_only_stored(kernel, buffers);
            let is_recast = is_read && may_be_recast(&passed, buffers);
            Use { is_read, may_take_a_pointer: plain.may_take_a_pointer || is_recast, ..plain }
        })
    });
    passed.chain(launch.reaches.iter().map(|it| plain(&it.region, it.may_write))).collect()
}

/// Whether the kernel takes the buffer as bytes or as a struct, and so could store addresses in it.
/// Floats narrower than an address are exempt, or every `float4*` would add needless edges.
fn may_be_recast(passed: &Passed, buffers: &[Buffer]) -> bool {
    let held = buffers[passed.region.buffer].element;
    let is_typed = matches!(passed.kind, ParameterKind::Pointer { element: Some(it), .. }
        if !it.is_byte());
    !is_typed && (!held.is_float() || held.size() == size_of::<u64>())
}

fn has_wide_integers(buffers: &[Buffer], id: BufferId) -> bool {
    let is_wide = |it: ElementType| it.is_integer() && it.size() == size_of::<u64>();
    buffers[id].fields().chain([id]).map(|id| buffers[id].element).any(is_wide)
}
