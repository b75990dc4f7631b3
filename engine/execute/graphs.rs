//! A batch of steps as one of the runtime's graphs.

use std::collections::HashMap;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;

use super::device_work::{FillPart, fill_parts};
use super::session::Session;
use super::submit::Stream;
use crate::device::{Backend, Device, Error, GraphError, GraphNode, Work};
use crate::plan::Batch;
use crate::scenario::Op;

pub type Graph<B> = <<B as Backend>::Device as Device>::Graph;

impl<B: Backend> Session<'_, B> {
    /// Makes every graph ahead of the steps, unless one may need a buffer that is not there yet.
    pub fn make_graphs(&self) {
        if !self.plan.scenario.actions.iter().any(|action| matches!(action.op, Op::Alloc(_))) {
            (0..self.graphs.len()).for_each(|batch| _ = self.graph(batch));
        }
    }

    fn graph(&self, batch: usize) -> &Graph<B> {
        self.graphs[batch].get_or_init(|| self.make_graph(&self.plan.batches[batch]))
    }

    /// Launches the batch's graph once for each of its rounds.
    pub fn replay(&self, index: usize, stream: &Stream<B>) -> Result<(), Error> {
        let (batch, graph) = (&self.plan.batches[index], self.graph(index));
        let device = self.device_of(batch.last(&self.plan.order));
        for (number, round) in (1..).zip(batch.rounds(&self.plan.order)) {
            round.iter().for_each(|&node| self.progress.begin(node));
            // SAFETY: the planner keeps a batch's buffers alive until it is complete, and the
            // session its modules and events.
            unsafe { device.replay(graph, stream) }?;
            // The next replay sets the same timers again.
            if number < batch.replays && round.iter().any(|&node| self.timers.is_wanted(node)) {
                device.synchronize_stream(stream)?;
                round.iter().try_for_each(|&node| self.timers.read(node))?;
            }
        }
        Ok(())
    }

    fn make_graph(&self, batch: &Batch) -> Graph<B> {
        let steps = batch.rounds(&self.plan.order).next().unwrap_or_default();
        let arguments: Vec<Vec<u64>> = steps.iter().map(|&step| self.arguments(step)).collect();
        let fills: Vec<Vec<FillPart>> = (steps.iter())
            .map(|&step| match &self.plan.action(step).op {
                Op::Fill { region, bits, .. } => fill_parts(&self.buffers, region, *bits),
                _ => Vec::new(),
            })
            .collect();
        let (mut nodes, mut owners) = (Vec::new(), Vec::new());
        let mut ends: HashMap<NodeIndex, usize> = HashMap::new();
        for ((&step, arguments), fill) in steps.iter().zip(&arguments).zip(&fills) {
            let earlier = self.plan.graph.neighbors_directed(step, Incoming);
            let mut after: Vec<usize> = earlier.filter_map(|n| ends.get(&n).copied()).collect();
            after.sort_unstable();
            after.dedup();
            let chain = self.chain(step, arguments, fill);
            for work in chain.unwrap_or_else(|error| self.fail(&error, Some(step))) {
                let after = std::mem::replace(&mut after, vec![nodes.len()]);
                nodes.push(GraphNode { device: self.device_of(step), work, after });
                owners.push(step);
            }
            ends.insert(step, nodes.len() - 1);
        }
        let last = batch.last(&self.plan.order);
        // SAFETY: each node is what the same step would be on a stream, and is as sound.
        unsafe { self.device_of(last).graph(&nodes) }.unwrap_or_else(
            |GraphError { node, error }| {
                self.fail(
                    &error,
                    Some(node.and_then(|node| owners.get(node).copied()).unwrap_or(last)),
                )
            },
        )
    }

    /// The nodes that make up one step, each after the one before. There is one at least.
    fn chain<'a>(
        &'a self,
        step: NodeIndex,
        arguments: &'a [u64],
        fill: &'a [FillPart],
    ) -> Result<Vec<Work<'a, B::Device>>, Error> {
        let mut chain: Vec<Work<B::Device>> = match &self.plan.action(step).op {
            Op::Launch(launch) => {
                let (function, launch) = self.bind(step, launch, arguments)?;
                vec![Work::Launch(function, launch)]
            }
            Op::Copy { from, to, rows, .. } => {
                let copy = self.transfer([from, to], *rows);
                Vec::from_iter(copy.map(|(transfer, rows)| Work::Copy(transfer, rows)))
            }
            _ => fill.iter().map(FillPart::as_work).collect(),
        };
        match self.timers.of(step) {
            Some([start, end]) => {
                chain.insert(0, Work::Record(start));
                chain.push(Work::Record(end));
            }
            None if chain.is_empty() => chain.push(Work::Nothing),
            None => {}
        }
        Ok(chain)
    }
}
