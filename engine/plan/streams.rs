//! Gives each node (step) of a plan a stream, and a wait for each edge that nothing else implies.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexSet;
use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::clock::{LanePosition, Stamp};
use super::edges::{Conflict, Reason};
use super::{Graph, Stream, StreamName, Wait};
use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::scenario::{Action, Op, Scenario};
use crate::spec::Memory;

/// The most streams that the planner makes on a device, since no GPU has more hardware queues.
const MAX_AUTOMATIC: usize = 32;

/// The most named streams. Each slows the planning of every later step, and takes runtime memory.
const MAX_NAMED: usize = 4096;

pub fn check_count(scenario: &Scenario) -> Result<(), Diagnostic> {
    let mut named = IndexSet::new();
    for action in &scenario.actions {
        named.extend(action.stream.as_ref().map(|name| (action.device, name)));
        if named.len() > MAX_NAMED {
            let message = format!("a case may have {MAX_NAMED} named streams");
            let help = "share them, as in `stream = \"s${k % 8}\"`";
            return Err(Diagnostic::error(Code::SpecLimit, message).at(&action.span).help(help));
        }
    }
    Ok(())
}

/// Fills in each node's stream and waits. Returns the streams, and a warning for each of
/// `conflicts` that the streams and waits leave unordered.
pub fn assign(
    scenario: &Scenario,
    graph: &mut Graph,
    order: &[NodeIndex],
    conflicts: &[Conflict],
) -> (Vec<Stream>, Vec<Diagnostic>) {
    let devices = scenario.ordinals.len();
    let mut lanes = Lanes {
        scenario,
        streams: IndexSet::new(),
        automatic: vec![Vec::new(); devices],
        lanes: (0..devices).map(Lane::new).collect(),
        lane_positions: vec![LanePosition::default(); graph.node_count()],
        positions: order.iter().enumerate().map(|(position, &node)| (node, position)).collect(),
    };
    for &node in order {
        lanes.place(graph, node);
    }
    let warnings = lanes.warn_of(conflicts);
    (lanes.streams.into_iter().collect(), warnings)
}

struct Lane {
    /// The place of the lane's last node, and all that its next node will follow. See [`Lanes`].
    now: LanePosition,
    last_position: usize,
}

impl Lane {
    fn new(lane: usize) -> Self {
        Self {
            now: LanePosition { stamp: Stamp { lane, count: 0 }, ..LanePosition::default() },
            last_position: 0,
        }
    }
}

/// A lane runs its nodes in order. The first lanes are the devices' host threads; the rest streams.
struct Lanes<'a> {
    scenario: &'a Scenario,
    streams: IndexSet<Stream>,
    /// The lanes of each device's automatic streams.
    automatic: Vec<Vec<usize>>,
    lanes: Vec<Lane>,
    lane_positions: Vec<LanePosition>,
    /// Each node's place in the order of submission.
    positions: HashMap<NodeIndex, usize>,
}

impl Lanes<'_> {
    fn first_stream(&self) -> usize {
        self.automatic.len()
    }

    fn place(&mut self, graph: &mut Graph, node: NodeIndex) {
        let action = &self.scenario.actions[node.index()];
        let (host, synchronous) = (action.device, graph[node].synchronous);
        if let Op::Wait(stream) = &action.op {
            self.drain(action.device, stream.as_ref());
        } else {
            for name in action.op.named_streams() {
                self.open(host, StreamName::Named(name.clone()));
            }
        }
        // The latest edge comes first, since a wait for it may make the earlier ones needless.
        let mut edges: Vec<_> =
            graph.edges_directed(node, Incoming).map(|e| (e.source(), *e.weight())).collect();
        edges.sort_by_key(|(earlier, _)| Reverse(self.positions[earlier]));

        let mut waits = Vec::new();
        for &(earlier, reason) in &edges {
            // A runtime may use pageable memory during the call, before the stream has waited.
            let is_pageable = matches!(reason, Reason::Memory(buffer)
                if self.scenario.buffers[buffer].memory == Memory::Host);
            if (synchronous || is_pageable || graph[earlier].synchronous)
                && self.follow(host, earlier)
            {
                waits.push(Wait::Host(earlier));
            }
        }
        let stream =
            self.scenario.needs_stream(&action.op).then(|| self.stream_for(action, &edges));
        let lane = stream.filter(|_| !synchronous).unwrap_or(host);
        if lane != host {
            let submitter = self.lanes[host].now.clone();
            self.lanes[lane].now.learn(&submitter);
            let needed = edges.iter().filter(|(earlier, _)| self.follow(lane, *earlier));
            waits.extend(needed.map(|&(earlier, _)| Wait::Stream(earlier)));
        }
        self.lanes[lane].now.stamp.count += 1;
        self.lanes[lane].last_position = self.positions[&node];
        self.lane_positions[node.index()] = self.lanes[lane].now.clone();

        for &(Wait::Host(earlier) | Wait::Stream(earlier)) in &waits {
            graph[earlier].signals = !graph[earlier].synchronous;
        }
        graph[node].stream = stream.map(|lane| lane - self.first_stream());
        graph[node].waits = waits;
    }

    /// Orders `lane` after `earlier`. Returns true if that order is new, and so needs a wait.
    fn follow(&mut self, lane: usize, earlier: NodeIndex) -> bool {
        let (now, earlier) = (&mut self.lanes[lane].now, &self.lane_positions[earlier.index()]);
        let is_new = !now.follows(earlier.stamp);
        if is_new {
            now.learn(earlier);
        }
        is_new
    }

    /// Orders the device's thread after the streams that a `wait` step synchronises, with no event.
    fn drain(&mut self, device: usize, only: Option<&String>) {
        for (position, stream) in self.streams.iter().enumerate() {
            let is_covered = match (only, &stream.name) {
                (None, _) => true,
                (Some(wanted), name) => matches!(name, StreamName::Named(name) if name == wanted),
            };
            if stream.device == device && is_covered {
                let drained = self.lanes[self.first_stream() + position].now.clone();
                self.lanes[device].now.learn(&drained);
            }
        }
    }

    /// Picks the lane for `action`: its named stream, else one that ends in a predecessor, else one
    /// whose work it follows anyway, else a new one or, at the limit, the least recently used.
    fn stream_for(&mut self, action: &Action, edges: &[(NodeIndex, Reason)]) -> usize {
        let device = action.device;
        if let Some(name) = &action.stream {
            return self.open(device, StreamName::Named(name.clone()));
        }
        let own = &self.automatic[device];
        let earlier = || edges.iter().map(|(earlier, _)| &self.lane_positions[earlier.index()]);
        let tip = |lane: usize| self.lanes[lane].now.stamp;
        let continued = earlier()
            .map(|moment| moment.stamp)
            .find(|stamp| own.contains(&stamp.lane) && tip(stamp.lane).count == stamp.count);
        // If the action must follow all of a stream's work anyway, reusing it loses no concurrency.
        let is_followed = |lane: &usize| {
            earlier().chain([&self.lanes[device].now]).any(|moment| moment.follows(tip(*lane)))
        };
        let least_recent =
            || own.iter().copied().min_by_key(|&lane| self.lanes[lane].last_position);
        let reused = (continued.map(|stamp| stamp.lane))
            .or_else(|| own.iter().copied().find(is_followed))
            .or_else(|| least_recent().filter(|_| own.len() == MAX_AUTOMATIC));
        reused.unwrap_or_else(|| {
            let lane = self.open(device, StreamName::Automatic(self.automatic[device].len()));
            self.automatic[device].push(lane);
            lane
        })
    }

    fn open(&mut self, device: usize, name: StreamName) -> usize {
        let (position, is_new) = self.streams.insert_full(Stream { device, name });
        let lane = self.first_stream() + position;
        if is_new {
            self.lanes.push(Lane::new(lane));
        }
        lane
    }

    fn warn_of(&self, conflicts: &[Conflict]) -> Vec<Diagnostic> {
        let mut warnings = Findings::default();
        for &Conflict { earlier, later, reason } in conflicts {
            let [first, second] = [earlier, later].map(|node| &self.lane_positions[node.index()]);
            if !first.follows(second.stamp) && !second.follows(first.stamp) {
                let [first, second] = [earlier, later].map(|n| &self.scenario.actions[n.index()]);
                let shared = self.scenario.explain(reason);
                let message = format!("two steps share {shared}, and nothing orders them");
                let warning = Diagnostic::warning(Code::PlanUnordered, message).at(&second.span);
                let warning = warning.related(&first.span, "the other step");
                warnings
                    .add(warning.help("add `after`, put them on one stream, or `wait` between"));
            }
        }
        warnings.into_vec()
    }
}
