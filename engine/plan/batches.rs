//! For `mode = "graph"`: groups steps into batches, each of which becomes one HIP or CUDA graph.
//!
//! A batch's steps are consecutive in the order of submission, so the plan's DAG can treat them as
//! one step with no cycle. The last of them stands for all, and is given their stream and waits.

use std::collections::HashSet;
use std::ops::Range;

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::{Graph, Node, Stream, streams};
use crate::scenario::{Action, Scenario};

/// One graph, and how often it is launched.
#[derive(Debug, PartialEq, Eq)]
pub struct Batch {
    /// The batch's range in [`Plan::order`](super::Plan::order), over all of its replays.
    pub steps: Range<usize>,
    pub replays: usize,
}

impl Batch {
    /// The plan's nodes, one chunk for each replay. The graph is built from the first chunk.
    pub fn rounds<'a>(&self, order: &'a [NodeIndex]) -> std::slice::Chunks<'a, NodeIndex> {
        order[self.steps.clone()].chunks(self.steps.len() / self.replays)
    }

    pub fn last(&self, order: &[NodeIndex]) -> NodeIndex {
        order[self.steps.end - 1]
    }
}

pub fn gather(scenario: &Scenario, order: &[NodeIndex]) -> Vec<Batch> {
    // A `call` that is given a stream expects that stream's work to be on it, not in a graph.
    let handed: HashSet<(usize, &String)> = (scenario.actions.iter())
        .filter(|action| action.op.runs_external_code())
        .flat_map(|action| action.op.named_streams().into_iter().map(|name| (action.device, name)))
        .collect();
    let action = |node: &NodeIndex| &scenario.actions[node.index()];
    let fits = |node: &NodeIndex| {
        let Action { op, outcomes, device, stream, .. } = action(node);
        op.as_graph_op().is_some()
            && scenario.needs_stream(op)
            && outcomes.is_none()
            && stream.as_ref().is_none_or(|name| !handed.contains(&(*device, name)))
    };
    let go_together = |one: &NodeIndex, next: &NodeIndex| {
        fits(one)
            && fits(next)
            && (scenario.graphs_span_devices || action(one).device == action(next).device)
    };
    let (mut batches, mut start) = (Vec::new(), 0);
    for stretch in order.chunk_by(go_together) {
        if fits(&stretch[0]) {
            batches.extend(split_at_repeats(scenario, stretch, start));
        }
        start += stretch.len();
    }
    batches
}

/// Makes each `repeat` in `stretch` a batch that is replayed, and the steps between them batches
/// that run once. `stretch` begins at `offset` in the order of submission.
fn split_at_repeats(scenario: &Scenario, stretch: &[NodeIndex], offset: usize) -> Vec<Batch> {
    let (mut batches, mut plain, mut at) = (Vec::new(), 0, 0);
    let mut push = |range: Range<usize>, replays| {
        let steps = offset + range.start..offset + range.end;
        batches.extend((!steps.is_empty()).then_some(Batch { steps, replays }));
    };
    while at < stretch.len() {
        let Some((len, replays)) = repeat_at(scenario, &stretch[at..]) else {
            at += 1;
            continue;
        };
        push(plain..at, 1);
        push(at..at + len * replays, replays);
        at += len * replays;
        plain = at;
    }
    push(plain..at, 1);
    batches
}

/// If `nodes` begins with several whole iterations of a `repeat`: the length of one, and their
/// number. A `repeat` has no index variable, so all of its iterations are alike.
fn repeat_at(scenario: &Scenario, nodes: &[NodeIndex]) -> Option<(usize, usize)> {
    let first = nodes[0].index();
    let iteration_of = |index: usize, depth: usize| {
        let iteration = scenario.actions.get(index)?.iterations.get(depth)?;
        Some((iteration.repeat, iteration.number))
    };
    (0..scenario.actions[first].iterations.len()).find_map(|depth| {
        let (repeat, number) = iteration_of(first, depth)?;
        if first.checked_sub(1).and_then(|before| iteration_of(before, depth))
            == Some((repeat, number))
        {
            return None;
        }
        let len =
            (first..).take_while(|&at| iteration_of(at, depth) == Some((repeat, number))).count();
        let alike = nodes.iter().enumerate().take_while(|&(at, node)| {
            node.index() == first + at
                && iteration_of(first + at, depth) == Some((repeat, number + at / len))
        });
        let replays = alike.count() / len;
        (replays > 1).then_some((len, replays))
    })
}

/// Gives each batch one stream, and its last step all the waits. Returns the streams.
pub fn assign(
    scenario: &Scenario,
    graph: &mut Graph,
    order: &[NodeIndex],
    batches: &[Batch],
) -> Vec<Stream> {
    let mut representative: Vec<NodeIndex> = graph.node_indices().collect();
    for (index, batch) in batches.iter().enumerate() {
        for &node in &order[batch.steps.clone()] {
            representative[node.index()] = batch.last(order);
            graph[node].batch = Some(index);
        }
    }
    let mut merged = graph.filter_map(
        |_, node| Some(Node { synchronous: node.synchronous, ..Node::default() }),
        |_, _| None,
    );
    let of = |node: NodeIndex| representative[node.index()];
    let edges = graph.edge_references().map(|it| (of(it.source()), of(it.target()), *it.weight()));
    merged.extend_with_edges(edges.filter(|(from, to, _)| from != to));
    let representatives: Vec<_> = order.iter().copied().filter(|&n| of(n) == n).collect();
    let (streams, _) = streams::assign(scenario, &mut merged, &representatives, &[]);
    for node in graph.node_indices() {
        graph[node].stream = merged[of(node)].stream;
        graph[node].signals = merged[node].signals;
        graph[node].waits = std::mem::take(&mut merged[node].waits);
    }
    streams
}
