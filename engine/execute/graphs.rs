//! `mode = "graph"`: builds one of the runtime's graphs for each batch of steps, and replays it.

use std::collections::HashMap;
use std::sync::OnceLock;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;

use super::device_work::{self, MemoryCall};
use super::{EarlyEnd, Progress, Resources};
use crate::device::{Backend, Device, Error, GraphError, GraphNode, Work};
use crate::plan::Batch;
use crate::scenario::{GraphOp, LifetimeEvent, Op};

type Graph<B> = <<B as Backend>::Device as Device>::Graph;
type Stream<B> = <<B as Backend>::Device as Device>::Stream;

/// The graph of each batch. They must drop before the resources, whose events and modules they use.
pub struct Graphs<'a, B: Backend> {
    resources: &'a Resources<'a, B::Device>,
    end: &'a EarlyEnd<'a, B>,
    by_batch: Vec<OnceLock<Graph<B>>>,
}

impl<'a, B: Backend> Graphs<'a, B> {
    /// Builds every graph now, unless an `alloc` step means that some address is not yet known.
    pub fn create(resources: &'a Resources<B::Device>, end: &'a EarlyEnd<B>) -> Self {
        let by_batch = resources.plan.batches.iter().map(|_| OnceLock::new()).collect();
        let graphs = Self { resources, end, by_batch };
        let mut events = resources.plan.scenario.actions.iter().map(|it| it.op.lifetime_event());
        if !events.any(|event| matches!(event, Some((LifetimeEvent::Allocates, _)))) {
            (0..graphs.by_batch.len()).for_each(|batch| _ = graphs.get(batch));
        }
        graphs
    }

    fn get(&self, batch: usize) -> &Graph<B> {
        self.by_batch[batch].get_or_init(|| self.build(&self.resources.plan.batches[batch]))
    }

    /// Launches a batch's graph once for each of its replays.
    pub fn replay(&self, at: usize, stream: &Stream<B>, progress: &Progress) -> Result<(), Error> {
        let Resources { plan, timers, .. } = self.resources;
        let (batch, graph) = (&plan.batches[at], self.get(at));
        let device = self.resources.device_of(batch.last(&plan.order));
        for (number, steps) in (1..).zip(batch.rounds(&plan.order)) {
            steps.iter().for_each(|&node| progress.begin(node));
            // SAFETY: the graph's addresses are current, as it was built after any `alloc` of its
            // buffers, and a `free` waits for the batch. The host holds no reference into them.
            // Modules and timers outlive `self`, which drops only once the devices are idle.
            unsafe { device.replay(graph, stream) }?;
            // The timers are read now because the next replay overwrites them.
            if number < batch.replays && steps.iter().any(|&node| timers.is_wanted(node)) {
                device.synchronize_stream(stream)?;
                steps.iter().try_for_each(|&node| timers.read(node))?;
            }
        }
        Ok(())
    }

    fn build(&self, batch: &Batch) -> Graph<B> {
        let (resources, plan) = (self.resources, self.resources.plan);
        let steps = batch.rounds(&plan.order).next().unwrap_or_default();
        let operands = Vec::from_iter(steps.iter().map(|&step| operands(resources, step)));
        let (mut nodes, mut step_of_node) = (Vec::new(), Vec::new());
        let mut last_node_of: HashMap<NodeIndex, usize> = HashMap::new();
        for (&step, operands) in steps.iter().zip(&operands) {
            let earlier = plan.graph.neighbors_directed(step, Incoming);
            let mut after = Vec::from_iter(earlier.filter_map(|it| last_node_of.get(&it).copied()));
            after.sort_unstable();
            after.dedup();
            let chain = node_chain(resources, step, operands);
            for work in chain.unwrap_or_else(|error| self.end.on_error(&error, Some(step))) {
                let after = std::mem::replace(&mut after, vec![nodes.len()]);
                nodes.push(GraphNode { device: resources.device_of(step), work, after });
                step_of_node.push(step);
            }
            last_node_of.insert(step, nodes.len() - 1);
        }
        let last = batch.last(&plan.order);
        // SAFETY: the planner bound each launch's arguments to its kernel's parameters. Building
        // runs nothing, so the nodes' memory need be live only in `replay`.
        let built = unsafe { resources.device_of(last).graph(&nodes) };
        built.unwrap_or_else(|GraphError { node, error }| {
            let step = node.and_then(|node| step_of_node.get(node).copied());
            self.end.on_error(&error, Some(step.unwrap_or(last)))
        })
    }
}

/// The data that a step's graph nodes borrow: a kernel's arguments, or copies and fills.
type Operands = (Vec<u64>, Vec<MemoryCall>);

fn operands(resources: &Resources<impl Device>, step: NodeIndex) -> Operands {
    let Resources { plan, buffers, .. } = resources;
    let calls = match plan.action(step).op.as_graph_op().expect("a batch holds only such ops") {
        GraphOp::Launch => Vec::new(),
        GraphOp::Copy(ends, rows) => Vec::from_iter(device_work::copy(buffers, ends, rows)),
        GraphOp::Fill(region, bits) => device_work::fill(buffers, region, bits),
    };
    (device_work::arguments(resources, step), calls)
}

/// The graph nodes of one step, each to run after the one before. There is at least one.
fn node_chain<'a, D: Device>(
    resources: &'a Resources<D>,
    step: NodeIndex,
    (arguments, calls): &'a Operands,
) -> Result<Vec<Work<'a, D>>, Error> {
    let mut chain = Vec::from_iter(calls.iter().map(MemoryCall::as_graph_node));
    if let Op::Launch(launch) = &resources.plan.action(step).op {
        let function = resources.modules.function(launch)?;
        chain.push(Work::Launch(function, device_work::launch(step, launch, arguments)));
    }
    if let Some([start, end]) = resources.timers.of(step) {
        chain.insert(0, Work::Record(start));
        chain.push(Work::Record(end));
    }
    Ok(if chain.is_empty() { vec![Work::Nothing] } else { chain })
}
