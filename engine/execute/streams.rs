//! Creates the streams that a plan names, and the events that order steps across them.

use std::collections::{BTreeSet, HashMap};

use petgraph::graph::NodeIndex;

use super::Devices;
use crate::device::{Device, Error, StreamKind};
use crate::plan::{Plan, StreamName};

/// A case's streams and events. The events drop before the streams that they were recorded on.
pub struct Streams<'a, D: Device> {
    plan: &'a Plan,
    /// The event to record after each step that another waits for, or that is polled for progress.
    pub events: HashMap<NodeIndex, D::Event>,
    /// One for each of [`Plan::streams`].
    pub all: Vec<D::Stream>,
}

impl<'a, D: Device> Streams<'a, D> {
    pub fn create(
        plan: &'a Plan,
        devices: &Devices<D>,
        markers: &[Vec<NodeIndex>],
    ) -> Result<Self, Error> {
        let mut streams = Self { plan, events: HashMap::new(), all: Vec::new() };
        for stream in &plan.streams {
            let kind = match &stream.name {
                StreamName::Named(name) if name == "null" => StreamKind::Null,
                StreamName::Named(name) if name == "per_thread" => StreamKind::PerThread,
                _ => StreamKind::NonBlocking,
            };
            streams.all.push(devices[&stream.device].stream(kind)?);
        }
        let signalling = plan.order.iter().filter(|&&node| plan.graph[node].signals);
        for &node in signalling.chain(markers.iter().flatten()).collect::<BTreeSet<_>>() {
            streams.events.insert(node, devices[&plan.action(node).device].event()?);
        }
        Ok(streams)
    }

    /// The stream that a node is queued on, or `None` if the host does the node's work.
    pub fn of(&self, node: NodeIndex) -> Option<&D::Stream> {
        self.plan.graph[node].stream.map(|stream| &self.all[stream])
    }

    /// The index of the device's stream with this name, or else those of all its streams.
    pub fn find(&self, device: usize, name: Option<&String>) -> impl Iterator<Item = usize> {
        let (name, streams) = (name.cloned().map(StreamName::Named), &self.plan.streams);
        let on_device = (0..streams.len()).filter(move |&at| streams[at].device == device);
        on_device.filter(move |&at| name.as_ref().is_none_or(|name| streams[at].name == *name))
    }
}
