//! A plan as plain data, which `hipscen plan` and reports show.

use indexmap::IndexMap;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use serde::{Deserialize, Serialize};

use super::edges::Reason;
use super::{Node, Plan, StreamName, Wait};
use crate::diagnostic::Span;
use crate::scenario::Scenario;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanView {
    /// The steps in the order of submission. Edges refer to them by index.
    pub steps: Vec<StepView>,
    /// How many later steps are left out.
    pub omitted: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepView {
    pub label: String,
    pub span: Span,
    pub device: usize,
    /// Where the step runs, as [`Plan::lane`] names it.
    pub lane: String,
    pub is_on_host: bool,
    pub follows: Vec<EdgeView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EdgeView {
    pub step: usize,
    pub reasons: Vec<String>,
    /// What enforces the edge: `event` or `host wait`, or `None` if it is already implied.
    pub kept_by: Option<String>,
}

impl Scenario {
    pub fn explain(&self, reason: Reason) -> String {
        match reason {
            Reason::Memory(buffer) | Reason::HostMemory(buffer) => {
                format!("`{}`", self.buffers[buffer].label)
            }
            Reason::Variables(load) => {
                format!("the variables of `{}`", self.units[self.loads[load].unit].name)
            }
            Reason::Lifetime(buffer) => format!("the life of `{}`", self.buffers[buffer].label),
            Reason::File(_) => "a file".to_owned(),
            Reason::After => "after".to_owned(),
            Reason::Stream => "stream order".to_owned(),
            Reason::Wait => "wait".to_owned(),
            Reason::Alone => "runs alone".to_owned(),
            Reason::Timed => "timed turns".to_owned(),
        }
    }
}

impl Plan {
    /// Names where a node runs: `host`, `stream 0`, `stream 'name'`, `graph 0` or `graph 1 x 100`.
    pub fn lane(&self, node: NodeIndex) -> String {
        let Node { batch, stream, .. } = self.graph[node];
        if let Some(batch) = batch {
            return match self.batches[batch].replays {
                1 => format!("graph {batch}"),
                replays => format!("graph {batch} x {replays}"),
            };
        }
        match stream.map(|stream| &self.streams[stream].name) {
            None => "host".to_owned(),
            Some(StreamName::Automatic(number)) => format!("stream {number}"),
            Some(StreamName::Named(name)) => format!("stream '{name}'"),
        }
    }

    /// A view of the plan's first `most` steps.
    pub fn view(&self, most: usize) -> PlanView {
        let mut positions = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(at, node)| positions[node.index()] = at);
        let steps = self.order.iter().take(most).map(|&node| {
            let action = self.action(node);
            let mut follows = IndexMap::new();
            for edge in self.graph.edges_directed(node, petgraph::Direction::Incoming) {
                let step = positions[edge.source().index()];
                let empty = EdgeView { step, reasons: Vec::new(), kept_by: None };
                let reasons = &mut follows.entry(step).or_insert(empty).reasons;
                reasons.insert(0, self.scenario.explain(*edge.weight()));
            }
            for wait in &self.graph[node].waits {
                let (earlier, how) = match wait {
                    Wait::Host(earlier) => (earlier, "host wait"),
                    Wait::Stream(earlier) => (earlier, "event"),
                };
                let step = positions[earlier.index()];
                let of_graph =
                    EdgeView { step, reasons: vec!["graph order".to_owned()], kept_by: None };
                follows.entry(step).or_insert(of_graph).kept_by = Some(how.to_owned());
            }
            follows.sort_unstable_keys();
            StepView {
                label: self.scenario.describe(&action.op),
                span: action.span.clone(),
                device: action.device,
                lane: self.lane(node),
                is_on_host: self.graph[node].stream.or(self.graph[node].batch).is_none(),
                follows: follows.into_values().collect(),
            }
        });
        PlanView { steps: steps.collect(), omitted: self.order.len().saturating_sub(most) }
    }
}
