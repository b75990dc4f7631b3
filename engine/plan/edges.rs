//! Adds the plan's edges, which order its actions. An action is one run of a step on one device.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::Arc;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::NodeIndex;

use super::hazards::History;
use super::{Argument, Graph, Node, Timing};
use crate::diagnostic::{Code, Diagnostic};
use crate::module::Image;
use crate::scenario::{Action, BufferId, Effect, Op, Reached, Region, Scenario, owner};
use crate::spec::Order;

const MAX_DEPENDENCIES: usize = 30_000_000;

/// Why one action must come before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// Both actions use the buffer, and one may write it.
    Memory(BufferId),
    /// Like `Memory`, but the host does both actions itself, each on its device's thread.
    HostMemory(BufferId),
    /// Both may write the `__device__` variables of this loaded module in [`Scenario::loads`].
    Variables(usize),
    /// One allocates or frees the buffer, and the other uses it.
    Lifetime(BufferId),
    After,
    Stream,
    Wait,
    /// Both save to the file whose path has this hash.
    File(u64),
    /// One of them must run with nothing else in flight: see [`Scenario::runs_alone`].
    Alone,
    /// They are in successive iterations of a `repeat` that `seconds()` times.
    Timed,
}

/// Two actions that would have had an edge, but for `order = "explicit"`.
pub struct Conflict {
    pub earlier: NodeIndex,
    pub later: NodeIndex,
    pub reason: Reason,
}

pub struct MemoryAccess {
    pub buffer: BufferId,
    range: Range<usize>,
    pub effect: Effect,
}

/// The memory that an action uses, by allocation. A kernel's signature says what it may write.
pub fn memory_accesses(scenario: &Scenario, action: &Action, node: &Node) -> Vec<MemoryAccess> {
    let access = |region: &Region, effect| MemoryAccess {
        buffer: owner(&scenario.buffers, region.buffer),
        range: region.range.clone(),
        effect,
    };
    let Op::Launch(launch) = &action.op else {
        let accesses = action.op.accesses(scenario);
        return accesses.iter().map(|(region, effect)| access(region, *effect)).collect();
    };
    let passed = node.arguments.iter().filter_map(|argument| match argument {
        Argument::Address { region, may_write } => Some((region, *may_write)),
        Argument::Word(_) => None,
    });
    let reached = launch.reaches.iter().map(|it| (&it.region, it.may_write));
    passed.chain(reached).map(|(region, may_write)| access(region, Effect::of(may_write))).collect()
}

/// Adds every edge to `graph`, whose nodes are the scenario's actions.
pub fn connect(
    scenario: &Scenario,
    images: &[Arc<Image>],
    graph: &mut Graph,
) -> Result<Vec<Conflict>, Diagnostic> {
    let conflicts = connect_sharers(scenario, images, graph)?;
    connect_streams_and_waits(scenario, graph);
    connect_after(scenario, graph)?;
    Ok(conflicts)
}

/// Limits the edges, since many steps that each depend on many others would exhaust memory.
fn check_size(dependencies: usize, action: &Action) -> Result<(), Diagnostic> {
    if dependencies <= MAX_DEPENDENCIES {
        return Ok(());
    }
    let message =
        format!("the steps up to here depend on each other in over {MAX_DEPENDENCIES} ways");
    let help = "use fewer and larger slices, or put the steps that an `after` names on one stream";
    Err(Diagnostic::error(Code::SpecLimit, message).at(&action.span).help(help))
}

/// An action's use of a buffer, file or module, identified by the reason that its edges will have.
struct Use {
    resource: Reason,
    range: Range<usize>,
    writes: bool,
}

/// Orders the actions that share a resource, where at least one of them writes it.
fn connect_sharers(
    scenario: &Scenario,
    images: &[Arc<Image>],
    graph: &mut Graph,
) -> Result<Vec<Conflict>, Diagnostic> {
    let with_lifetime: HashSet<BufferId> =
        scenario.actions.iter().filter_map(allocated_or_freed).collect();
    let mut histories: HashMap<Reason, History> = HashMap::new();
    let mut conflicts = Vec::new();
    let mut nodes = graph.node_indices();
    let mut dependencies = 0;
    // A `device = "each"` launch has a copy per device. The copies run at once, so none enters the
    // histories until all have their edges.
    for copies in scenario.actions.chunk_by(|_, next| next.joins_previous) {
        let copies: Vec<(NodeIndex, Vec<Use>)> = (copies.iter().zip(&mut nodes))
            .map(|(action, node)| {
                (node, uses(scenario, images, &with_lifetime, action, &graph[node]))
            })
            .collect();
        for &(later, ref uses) in &copies {
            let mut sources = Vec::new();
            for Use { resource, range, writes } in uses {
                let history = histories.entry(*resource).or_default();
                let earlier = history.conflicts(range, *writes);
                dependencies += history.take_effort() + earlier.len();
                check_size(dependencies, &scenario.actions[later.index()])?;
                sources.extend(earlier.into_iter().map(|earlier| (earlier, *resource)));
            }
            sources.sort_unstable();
            sources.dedup();
            for (earlier, reason) in sources {
                // Even explicit order keeps these edges, so that a check sees the values at its
                // step, memory outlives its users, and the worker's own threads do not race.
                let is_kept = scenario.order == Order::Inferred
                    || matches!(reason, Reason::Lifetime(_) | Reason::HostMemory(_))
                    || matches!(scenario.actions[earlier.index()].op, Op::Check(_));
                if is_kept {
                    graph.add_edge(earlier, later, reason);
                } else {
                    conflicts.push(Conflict { earlier, later, reason });
                }
            }
        }
        for (node, uses) in &copies {
            for Use { resource, range, writes } in uses {
                let history = histories.entry(*resource).or_default();
                if *writes {
                    history.write(range, *node, copies[0].0)
                } else {
                    history.read(range, *node)
                }
            }
        }
    }
    Ok(conflicts)
}

fn allocated_or_freed(action: &Action) -> Option<BufferId> {
    action.op.lifetime_event().map(|(_, region)| region.buffer)
}

fn uses(
    scenario: &Scenario,
    images: &[Arc<Image>],
    with_lifetime: &HashSet<BufferId>,
    action: &Action,
    node: &Node,
) -> Vec<Use> {
    let whole = |resource, writes| Use { resource, range: 0..1, writes };
    let mut uses = Vec::new();
    let life_of =
        |buffer| with_lifetime.contains(&buffer).then(|| whole(Reason::Lifetime(buffer), false));
    let is_inferred = scenario.order == Order::Inferred;
    // A `call` is left out: the runtime does its work, and explicit order is there to test how the
    // runtime orders that.
    let is_by_the_host = !scenario.needs_stream(&action.op) && !action.op.runs_external_code();
    for MemoryAccess { buffer, range, effect } in memory_accesses(scenario, action, node) {
        let writes = effect != Effect::Reads;
        if is_by_the_host && !is_inferred {
            uses.push(Use { resource: Reason::HostMemory(buffer), range: range.clone(), writes });
        }
        uses.push(Use { resource: Reason::Memory(buffer), range, writes });
        uses.extend(life_of(buffer));
    }
    for Reached { region: Region { buffer, range, .. }, may_write, .. } in &node.kept {
        // A pointer kept in memory is only a guess, so must not cause a warning in explicit order.
        if is_inferred {
            let resource = Reason::Memory(*buffer);
            uses.push(Use { resource, range: range.clone(), writes: *may_write });
        }
        uses.extend(life_of(*buffer));
    }
    uses.extend(allocated_or_freed(action).map(|buffer| whole(Reason::Lifetime(buffer), true)));
    if let Op::Save { path, .. } = &action.op {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(path);
        uses.push(whole(Reason::File(hash), true));
    }
    if let Op::Launch(launch) = &action.op
        && images[scenario.loads[launch.load].unit].has_writable_variables
    {
        uses.push(whole(Reason::Variables(launch.load), true));
    }
    uses
}

/// A barrier's state: the last node that all later nodes follow, and the nodes since then.
#[derive(Clone, Default)]
struct Fence {
    last: Option<NodeIndex>,
    since: Vec<NodeIndex>,
}

impl Fence {
    /// Returns the nodes that `node` must follow: the last barrier, and with `gathers` all since.
    /// With `holds_back`, `node` becomes the barrier.
    fn pass(&mut self, node: NodeIndex, gathers: bool, holds_back: bool) -> Vec<NodeIndex> {
        let mut earlier = if gathers { std::mem::take(&mut self.since) } else { Vec::new() };
        earlier.extend(self.last);
        if holds_back {
            self.last = Some(node)
        } else {
            self.since.push(node)
        }
        earlier
    }
}

fn connect_streams_and_waits(scenario: &Scenario, graph: &mut Graph) {
    let mut everything = Fence::default();
    let mut devices = vec![Fence::default(); scenario.ordinals.len()];
    let mut last_on_stream: HashMap<(usize, &str), NodeIndex> = HashMap::new();
    for (action, node) in scenario.actions.iter().zip(graph.node_indices()) {
        let mut follow = |earlier: Vec<NodeIndex>, reason| {
            graph.extend_with_edges(earlier.into_iter().map(|earlier| (earlier, node, reason)));
        };
        let is_alone = scenario.runs_alone(action);
        follow(everything.pass(node, is_alone, is_alone), Reason::Alone);

        let (gathers, holds_back) =
            (matches!(action.op, Op::Wait(None)), matches!(action.op, Op::Wait(_)));
        follow(devices[action.device].pass(node, gathers, holds_back), Reason::Wait);
        if let Op::Wait(Some(stream)) = &action.op {
            let last = last_on_stream.get(&(action.device, stream)).copied();
            follow(Vec::from_iter(last), Reason::Wait);
        }
        if let Some(stream) = &action.stream {
            let last = last_on_stream.insert((action.device, stream), node);
            follow(Vec::from_iter(last), Reason::Stream);
        }
    }
}

fn connect_after(scenario: &Scenario, graph: &mut Graph) -> Result<(), Diagnostic> {
    let actions = || scenario.actions.iter().zip((0..).map(NodeIndex::new));
    let mut named: HashMap<&str, indexmap::IndexSet<NodeIndex>> = HashMap::new();
    for (action, node) in actions() {
        for id in &action.ids {
            // Of two ordered actions with this id, an edge from the later one is enough.
            let last_ones = named.entry(id).or_default();
            graph.neighbors_directed(node, Incoming).for_each(|n| _ = last_ones.swap_remove(&n));
            last_ones.insert(node);
        }
    }
    let mut edges = graph.edge_count();
    for (action, _) in actions() {
        let earlier = action.after.iter().filter_map(|id| named.get(id.value.as_str()));
        edges += earlier.map(|nodes| nodes.len()).sum::<usize>();
        check_size(edges, action)?;
    }
    for (action, node) in actions() {
        let earlier = action.after.iter().filter_map(|id| named.get(id.value.as_str())).flatten();
        graph.extend_with_edges(earlier.map(|&earlier| (earlier, node, Reason::After)));
    }
    Ok(())
}

/// Orders the iterations of a timed `repeat`, so that one's time includes no part of another.
pub fn separate_iterations(
    scenario: &Scenario,
    timing: &Timing,
    graph: &mut Graph,
) -> Result<(), Diagnostic> {
    for pair in timing.spans().windows(2) {
        let ends = |iteration: &[usize], direction| {
            let is_inside = |other: NodeIndex| iteration.binary_search(&other.index()).is_ok();
            let is_end = |&node: &_| !graph.neighbors_directed(node, direction).any(is_inside);
            Vec::from_iter(iteration.iter().copied().map(NodeIndex::new).filter(is_end))
        };
        let (lasts, firsts) = (ends(pair[0], Outgoing), ends(pair[1], Incoming));
        for first in firsts {
            graph.extend_with_edges(lasts.iter().map(|&last| (last, first, Reason::Timed)));
            check_size(graph.edge_count(), &scenario.actions[first.index()])?;
        }
    }
    Ok(())
}
