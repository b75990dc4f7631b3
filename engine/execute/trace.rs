//! `--trace`: makes a timeline of a case's steps, with an arrow for each dependency.

use std::collections::HashMap;

use indexmap::IndexMap;
use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::timers::{MAX_TRACED, Timers};
use super::{Progress, SupervisorLink};
use crate::device::Device;
use crate::diagnostic::{Code, Diagnostic};
use crate::plan::Plan;
use crate::protocol::{Arrow, Message, Slice, Timeline, Track};

/// A step that waits for more steps than this shows only the arrows from the latest.
const MAX_ARROWS_IN: usize = 64;

/// Has `timers` read and keep the submitted steps' times. Call it only while the devices are idle.
/// A step whose timer fails is left out, since a trace must never change a verdict.
pub fn read_timers(plan: &Plan, timers: &Timers<impl Device>, progress: &Progress) {
    let traced = plan.order.iter().take(MAX_TRACED);
    traced.filter(|&&node| progress.is_submitted(node)).for_each(|&node| _ = timers.read(node));
}

pub fn send_timeline(plan: &Plan, timers: &Timers<impl Device>, link: &SupervisorLink) {
    let mut timeline = Timeline::default();
    let mut slice_of: HashMap<NodeIndex, usize> = HashMap::new();
    for &node in plan.order.iter().take(MAX_TRACED) {
        let Some(interval) = timers.interval(node) else { continue };
        let (action, to) = (plan.action(node), timeline.slices.len());
        let mut reasons: IndexMap<usize, Vec<String>> = IndexMap::new();
        for edge in plan.graph.edges_directed(node, Incoming) {
            if let Some(&from) = slice_of.get(&edge.source()) {
                reasons.entry(from).or_default().push(plan.scenario.explain(*edge.weight()));
            }
        }
        reasons.sort_unstable_keys();
        for (from, reasons) in reasons.into_iter().rev().take(MAX_ARROWS_IN) {
            timeline.arrows.push(Arrow { from, to, reason: reasons.join(", ") });
        }
        let track = match timers.of(node) {
            Some(_) => Track::Stream { device: action.device, name: plan.lane(node) },
            None => Track::Host { device: action.device },
        };
        let (name, span) = (plan.scenario.describe(&action.op), Some(action.span.clone()));
        let (start, length) = (interval.start, interval.length);
        timeline.slices.push(Slice { track, name, start, length, span });
        slice_of.insert(node, to);
    }
    if let Some(&first_left_out) = plan.order.get(MAX_TRACED) {
        let message = format!("the trace stops here, after {MAX_TRACED} steps");
        let span = &plan.action(first_left_out).span;
        link.report(Diagnostic::note(Code::RunTraceLimit, message).at(span));
    }
    link.send(&Message::Timeline(timeline));
}
