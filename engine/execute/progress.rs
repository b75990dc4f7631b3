//! Tracks which steps are in flight (submitted, and not known to be complete).
//!
//! A fault, a crash or a timeout is blamed on those steps. The main process reads them from shared
//! memory, where each is named by its site: the step of the spec, on one device.

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use petgraph::graph::NodeIndex;

use super::{Fallible, Resources, system_failure};
use crate::device::Device;
use crate::plan::Plan;
use crate::protocol::{InFlightTable, Sites};
use crate::scenario::Op;
use crate::spec::Order;

/// A marker is a step with an event after it, which is polled to learn how far its stream has got.
/// Their number is limited, since so many events would slow a long loop of small launches.
const MAX_MARKERS: usize = 256;
/// Markers are polled often at first, when a fault is likeliest, and then less and less.
const POLL_INTERVALS: [Duration; 2] = [Duration::from_micros(50), Duration::from_millis(5)];

/// A stream's asynchronous nodes, and how many of them are known to be complete.
type Queue = (Vec<NodeIndex>, AtomicUsize);

pub struct Progress<'a> {
    plan: &'a Plan,
    pub in_flight: InFlightTable,
    pub sites: Sites,
    /// For each node, its index in `sites`.
    pub site_of: Vec<usize>,
    /// For each stream, the nodes whose events are polled to clear the steps before them of blame.
    pub markers: Vec<Vec<NodeIndex>>,
    /// For each node, its position in the order of submission.
    positions: Vec<usize>,
    /// For each node, set once it has been submitted and its event recorded.
    submitted: Vec<OnceLock<()>>,
    queues: Vec<Queue>,
}

impl<'a> Progress<'a> {
    pub fn new(plan: &'a Plan, shared: &File, sites: Sites, site_of: Vec<usize>) -> Fallible<Self> {
        let in_flight =
            InFlightTable::new(shared, plan.order.len()).map_err(|e| system_failure(&e))?;
        let mut positions = vec![0; plan.order.len()];
        let mut queues: Vec<Queue> = plan.streams.iter().map(|_| Queue::default()).collect();
        for (position, &node) in plan.order.iter().enumerate() {
            positions[node.index()] = position;
            if let (Some(stream), false) = (plan.graph[node].stream, plan.graph[node].synchronous) {
                queues[stream].0.push(node);
            }
        }
        let submitted = plan.order.iter().map(|_| OnceLock::new()).collect();
        let markers = choose_markers(plan, &site_of, &queues);
        Ok(Self { plan, in_flight, sites, site_of, markers, positions, submitted, queues })
    }

    /// Notes each marker that is reached, until `over`. Errors are left for the submitting threads.
    pub fn poll(&self, resources: &Resources<impl Device>, over: &AtomicBool) {
        let mut pending = Vec::from_iter(self.markers.iter().map(|nodes| nodes.iter().peekable()));
        let is_reached = |&&node: &&NodeIndex| {
            let (device, event) = (resources.device_of(node), &resources.streams.events[&node]);
            self.is_submitted(node) && device.is_reached(event).unwrap_or(false)
        };
        let [mut interval, longest] = POLL_INTERVALS;
        while !over.load(Relaxed) {
            for markers in &mut pending {
                while let Some(&node) = markers.next_if(is_reached) {
                    self.note_complete(node);
                }
            }
            std::thread::park_timeout(interval);
            interval = longest.min(interval + interval / 8);
        }
    }

    pub fn begin(&self, node: NodeIndex) {
        self.in_flight.start(self.positions[node.index()], self.site_of[node.index()]);
    }

    pub fn note_submitted(&self, node: NodeIndex) {
        if self.plan.graph[node].synchronous {
            self.in_flight.finish(self.positions[node.index()]);
        }
        _ = self.submitted[node.index()].set(());
    }

    pub fn is_submitted(&self, node: NodeIndex) -> bool {
        self.submitted[node.index()].get().is_some()
    }

    pub fn wait_until_submitted(&self, node: NodeIndex) {
        self.submitted[node.index()].wait();
    }

    /// Notes that `node` is complete, and with it all that came before on its stream.
    pub fn note_complete(&self, node: NodeIndex) {
        if let Some(stream) = self.plan.graph[node].stream {
            self.retire(stream, self.positions[node.index()] + 1);
        }
    }

    /// Notes that the streams that pass `is_idle` have completed all that came before `node`.
    pub fn note_idle(&self, node: NodeIndex, is_idle: impl Fn(usize) -> bool) {
        for stream in (0..self.queues.len()).filter(|&stream| is_idle(stream)) {
            self.retire(stream, self.positions[node.index()]);
        }
    }

    pub fn note_device_done(&self, device: usize) {
        for stream in (0..self.queues.len()).filter(|&at| self.plan.streams[at].device == device) {
            self.retire(stream, usize::MAX);
        }
    }

    /// Marks a stream's nodes as complete, up to a position in the order of submission.
    fn retire(&self, stream: usize, before: usize) {
        let (queue, retired) = &self.queues[stream];
        let count = queue.partition_point(|node| self.positions[node.index()] < before);
        for node in queue.iter().take(count).skip(retired.fetch_max(count, Relaxed)) {
            self.in_flight.finish(self.positions[node.index()]);
        }
    }
}

/// Chooses as markers the nodes after which a stream goes on to another site. There are none if all
/// launches share a site, in graph mode, or with `order = "explicit"`, where events add fences.
fn choose_markers(plan: &Plan, site_of: &[usize], queues: &[Queue]) -> Vec<Vec<NodeIndex>> {
    let site = |node: &NodeIndex| site_of[node.index()];
    let is_launch = |node: &&NodeIndex| matches!(plan.action(**node).op, Op::Launch(_));
    let mut launches = plan.order.iter().filter(is_launch).map(site);
    let first = launches.next();
    let has_one_site = launches.all(|other| Some(other) == first);
    if has_one_site || !plan.batches.is_empty() || plan.scenario.order == Order::Explicit {
        return Vec::new();
    }
    let most = (MAX_MARKERS / queues.len()).max(1);
    let markers = queues.iter().map(|(queue, _)| {
        let runs = queue.chunk_by(|one, next| site(one) == site(next));
        let ends: Vec<NodeIndex> = runs.filter_map(<[_]>::last).copied().collect();
        ends.chunks(ends.len().div_ceil(most).max(1)).filter_map(<[_]>::last).copied().collect()
    });
    markers.collect()
}
