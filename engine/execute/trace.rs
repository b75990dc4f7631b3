//! A case's steps and edges, for `--trace`.

use std::collections::HashMap;

use indexmap::IndexMap;
use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::session::Session;
use super::timers::MAX_TRACED;
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::protocol::{Arrow, Message, Slice, Timeline, Track};

/// A step that joins more branches than this shows the arrows of the latest.
const MAX_ARROWS_IN: usize = 64;

impl<B: Backend> Session<'_, B> {
    /// A trace never changes a verdict, so a step whose time is lost is only left out.
    /// The devices must be idle.
    pub fn read_timers(&self) {
        let traced = self.plan.order.iter().take(MAX_TRACED);
        traced
            .filter(|&&node| self.progress.is_submitted(node))
            .for_each(|&node| _ = self.timers.read(node));
    }

    pub fn send_timeline(&self) {
        let mut timeline = Timeline::default();
        let mut slice_of: HashMap<NodeIndex, usize> = HashMap::new();
        for &node in self.plan.order.iter().take(MAX_TRACED) {
            let Some(interval) = self.timers.interval(node) else { continue };
            let to = timeline.slices.len();
            timeline.arrows.extend(self.arrows_to(node, to, &slice_of));
            let action = self.plan.action(node);
            let track = match self.timers.of(node) {
                Some(_) => Track::Stream { device: action.device, name: self.plan.lane(node) },
                None => Track::Host { device: action.device },
            };
            timeline.slices.push(Slice {
                track,
                name: self.plan.scenario.describe(&action.op),
                start: interval.start,
                length: interval.length,
                span: Some(action.span.clone()),
            });
            slice_of.insert(node, to);
        }
        if let Some(&first_left_out) = self.plan.order.get(MAX_TRACED) {
            let message = format!("the trace stops here, after {MAX_TRACED} steps");
            let span = &self.plan.action(first_left_out).span;
            self.uplink.report(Diagnostic::note(Code::RunTraceLimit, message).at(span));
        }
        self.uplink.send(&Message::Timeline(timeline));
    }

    fn arrows_to(
        &self,
        node: NodeIndex,
        to: usize,
        slice_of: &HashMap<NodeIndex, usize>,
    ) -> impl Iterator<Item = Arrow> {
        let mut reasons: IndexMap<usize, Vec<String>> = IndexMap::new();
        for edge in self.plan.graph.edges_directed(node, Incoming) {
            if let Some(&from) = slice_of.get(&edge.source()) {
                reasons.entry(from).or_default().push(self.plan.scenario.explain(*edge.weight()));
            }
        }
        reasons.sort_unstable_keys();
        let latest = reasons.into_iter().rev().take(MAX_ARROWS_IN);
        latest.map(move |(from, reasons)| Arrow { from, to, reason: reasons.join(", ") })
    }
}
