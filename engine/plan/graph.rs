//! Builds the plan: a DAG of actions (runs of a step on a device), with their streams and waits.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;

use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::batches::{self, Batch};
use super::edges::{self, Reason};
use super::measurements::Measurements;
use super::{Argument, arguments, faults, kept_pointers, lifetime, self_comparison, streams};
use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::module::Image;
use crate::scenario::{Action, BufferId, Effect, Op, Reached, Scenario, reach};

/// The most steps that the report of a cycle shows.
const SHOWN_IN_CYCLE: usize = 8;

/// Node `n` is action `n` of the scenario. An edge goes from the earlier action to the later.
pub type Graph = DiGraph<Node, Reason>;

#[derive(Debug)]
pub struct Plan {
    pub scenario: Scenario,
    pub graph: Graph,
    /// The order of submission: as near to file order as the edges allow.
    pub order: Vec<NodeIndex>,
    pub streams: Vec<Stream>,
    /// Empty unless the mode is `graph`.
    pub batches: Vec<Batch>,
    pub measurements: Measurements,
    /// For each buffer, whether it exists before the first step.
    pub from_start: Vec<bool>,
    pub warnings: Vec<Diagnostic>,
}

/// How one action is submitted.
#[derive(Debug, Default)]
pub struct Node {
    pub arguments: Vec<Argument>,
    /// Memory that the action may reach through pointers that earlier steps stored in memory.
    pub kept: Vec<Reached>,
    /// An index into [`Plan::streams`], or `None` if the host does the work itself.
    pub stream: Option<usize>,
    /// Whether its device's thread waits for it to complete before going on.
    pub synchronous: bool,
    /// One wait for each incoming edge that stream order and other waits do not already imply.
    pub waits: Vec<Wait>,
    /// Whether an event is recorded after it on its stream, for other nodes to wait on.
    pub signals: bool,
    /// An index into [`Plan::batches`]. The last node of a batch has the waits of them all.
    pub batch: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The submitting thread waits until that node is complete.
    Host(NodeIndex),
    /// The node's stream waits for that node's event.
    Stream(NodeIndex),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stream {
    pub device: usize,
    pub name: StreamName,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StreamName {
    /// A stream that the planner chose, numbered from 0 on each device.
    Automatic(usize),
    Named(String),
}

impl Plan {
    /// Plans a scenario. `images` has the compiled code of each module in `scenario.units`.
    pub fn new(mut scenario: Scenario, images: &[Arc<Image>]) -> Result<Self, Vec<Diagnostic>> {
        let mut errors = Findings::default();
        insert_checks(&mut scenario);
        errors.keep(faults::check_nothing_follows_a_fault(&scenario));
        reach::check_variables(&mut scenario, images, &mut errors);
        let from_start = lifetime::check(&scenario, &mut errors);
        let mut nodes = Vec::new();
        for action in &scenario.actions {
            let mut node = Node::default();
            // An unreadable binary has no kernels to bind; its spec expects the runtime's refusal.
            if let Op::Launch(launch) = &action.op
                && let Some(kernel) =
                    images[scenario.loads[launch.load].unit].kernels.get(launch.kernel)
            {
                let (buffers, must_fail) = (&scenario.buffers, action.outcomes.is_some());
                node.arguments = arguments::bind(launch, kernel, buffers, must_fail, &mut errors);
            }
            node.synchronous = action.outcomes.is_some() || !scenario.needs_stream(&action.op);
            nodes.push(node);
        }
        kept_pointers::follow(&scenario, images, &mut nodes);
        let mut graph = DiGraph::new();
        nodes.into_iter().for_each(|node| _ = graph.add_node(node));
        self_comparison::refuse(&scenario, &graph, &mut errors);
        let conflicts =
            errors.keep(edges::connect(&scenario, images, &mut graph)).unwrap_or_default();
        errors.keep(streams::check_count(&scenario));
        let measurements = Measurements::new(&scenario, images, &mut errors);
        for timing in measurements.timings.values() {
            errors.keep(edges::separate_iterations(&scenario, timing, &mut graph));
        }
        let order = errors.keep(submission_order(&scenario, &graph)).unwrap_or_default();
        errors.into_result()?;
        let (mut streams, warnings) = streams::assign(&scenario, &mut graph, &order, &conflicts);
        let mut batches = Vec::new();
        if scenario.graph_mode.is_some() {
            batches = batches::gather(&scenario, &order);
            streams = batches::assign(&scenario, &mut graph, &order, &batches);
        }
        Ok(Self { scenario, graph, order, streams, batches, measurements, from_start, warnings })
    }

    /// The nodes that the device's thread submits, in order. A batch appears as its last node.
    pub fn submitted_by(&self, device: usize) -> impl Iterator<Item = NodeIndex> {
        self.order.iter().copied().filter(move |&node| {
            let batch = self.graph[node].batch.map(|batch| &self.batches[batch]);
            self.action(node).device == device
                && batch.is_none_or(|batch| batch.last(&self.order) == node)
        })
    }

    /// The node that `node` repeats in its batch's first replay, from which the GPU graph is built.
    pub fn first_replay_of(&self, node: NodeIndex) -> NodeIndex {
        match self.graph[node].batch.map(|batch| &self.batches[batch]) {
            // Replayed nodes are in file order, so their indices are consecutive.
            Some(Batch { steps, replays: replays @ 2.. }) => {
                let first = self.order[steps.start].index();
                NodeIndex::new(first + (node.index() - first) % (steps.len() / replays))
            }
            _ => node,
        }
    }

    /// Whether `node` is in a batch's replay that is not the last one.
    pub fn is_replayed_again(&self, node: NodeIndex) -> bool {
        let batch = self.graph[node].batch.map(|batch| &self.batches[batch]);
        let last = batch.filter(|it| it.replays > 1).and_then(|it| it.rounds(&self.order).last());
        last.is_some_and(|round| node < round[0])
    }

    pub fn action(&self, node: NodeIndex) -> &Action {
        &self.scenario.actions[node.index()]
    }

    /// Each buffer that a step may write, with that step.
    pub fn writes(&self) -> impl Iterator<Item = (BufferId, &Action)> {
        self.graph.node_indices().flat_map(move |node| {
            let action = self.action(node);
            let accesses = edges::memory_accesses(&self.scenario, action, &self.graph[node]);
            let writes = accesses.into_iter().filter(|access| access.effect == Effect::Writes);
            writes.map(move |access| (access.buffer, action))
        })
    }
}

/// For each id, the position of the last of `actions` that has it.
fn last_with_id<'a>(actions: impl Iterator<Item = &'a Action>) -> HashMap<&'a String, usize> {
    actions.enumerate().flat_map(|(at, action)| action.ids.iter().map(move |id| (id, at))).collect()
}

/// Inserts an `Op::Check` for each check that has an `after`, behind the last action with that id.
fn insert_checks(scenario: &mut Scenario) {
    let actions = std::mem::take(&mut scenario.actions);
    let last_with_id = last_with_id(actions.iter());
    let mut checks_behind: HashMap<usize, Vec<Action>> = HashMap::new();
    for (index, check) in scenario.checks.iter().enumerate() {
        let Some(after) = &check.after else { continue };
        // Indexing cannot fail: the resolver has refused any id that no action has.
        let last = last_with_id[&after.value];
        let copies = actions[last + 1..].iter().take_while(|action| action.joins_previous).count();
        checks_behind.entry(last + copies).or_default().push(Action {
            op: Op::Check(index),
            span: check.span.clone(),
            device: check.device,
            stream: None,
            ids: Vec::new(),
            iterations: Vec::new(),
            after: vec![after.clone()],
            outcomes: None,
            joins_previous: false,
        });
    }
    for (position, action) in actions.into_iter().enumerate() {
        scenario.actions.push(action);
        scenario.actions.extend(checks_behind.remove(&position).unwrap_or_default());
    }
}

/// Sorts the nodes topologically, always taking the ready one that is first in the file.
fn submission_order(scenario: &Scenario, graph: &Graph) -> Result<Vec<NodeIndex>, Diagnostic> {
    let mut unmet: Vec<usize> =
        graph.node_indices().map(|node| graph.neighbors_directed(node, Incoming).count()).collect();
    let mut ready: BinaryHeap<_> = graph.externals(Incoming).map(Reverse).collect();
    let mut order = Vec::with_capacity(graph.node_count());
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node);
        for next in graph.neighbors(node) {
            unmet[next.index()] -= 1;
            if unmet[next.index()] == 0 {
                ready.push(Reverse(next));
            }
        }
    }
    if order.len() == graph.node_count() { Ok(order) } else { Err(cycle(scenario, graph)) }
}

/// The error for a cycle. It blames an `after`, since no other edge points backwards in the file.
fn cycle(scenario: &Scenario, graph: &Graph) -> Diagnostic {
    let is_cycle =
        |nodes: &Vec<NodeIndex>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
    let mut nodes = kosaraju_scc(graph).into_iter().find(is_cycle).unwrap_or_default();
    nodes.sort_unstable();
    let steps = || nodes.iter().map(|node| &scenario.actions[node.index()]);
    let message = "these steps wait for each other, in a cycle";
    let help = "remove this `after`, or move the step: those that share memory run in file order";
    let mut error = Diagnostic::error(Code::PlanCycle, message).help(help);
    let last_with_id = last_with_id(steps());
    let backwards = steps().enumerate().find_map(|(at, step)| {
        step.after.iter().find(|id| last_with_id.get(&id.value).is_some_and(|&last| last >= at))
    });
    if let Some(after) = backwards {
        error = error.at(&after.span);
    }
    let distinct: indexmap::IndexSet<_> = steps().map(|step| &step.span).collect();
    for span in distinct.into_iter().take(SHOWN_IN_CYCLE) {
        error = error.related(span, "in the cycle");
    }
    error
}
