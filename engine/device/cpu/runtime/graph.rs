//! Runs graphs. A node starts when its predecessors have ended, and gets a host thread to itself.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use super::device::CpuDevice;
use super::event::{Event, Time};
use super::memory::Memory;
use super::operation::Operation;
use crate::device::cpu::threads::{Counter, PhysicalCpu};
use crate::device::graph::build_nodes;
use crate::device::{Error, GraphError, GraphNode, Work};
use crate::os::lock;

/// The most kernel threads that a replay's running nodes may need together, since each may need a
/// stack. As on a GPU, further nodes wait for room.
const MAX_KERNEL_THREADS: usize = 16 << 10;
const MAX_RUNNING: usize = 128;

pub struct Graph {
    nodes: Vec<Node>,
    events: Vec<Event>,
}

struct Node {
    action: Action,
    room: usize,
    preceded_by: usize,
    followers: Vec<usize>,
}

enum Action {
    Run(Operation),
    /// Records the event that has this index in [`Graph::events`].
    Record(usize),
    Nothing,
}

impl Graph {
    pub fn new(memory: &Memory, nodes: &[GraphNode<CpuDevice>]) -> Result<Self, GraphError> {
        let mut events = Vec::new();
        let nodes = build_nodes(nodes, |node, earlier: &mut [Node]| {
            let action = match node.work {
                Work::Launch(function, launch) => {
                    Action::Run(Operation::launch(function, &launch)?)
                }
                Work::Copy(transfer, rows) => {
                    Operation::copy(memory, &transfer, rows)?.map_or(Action::Nothing, Action::Run)
                }
                Work::Fill { address, pattern, count } => {
                    Action::Run(Operation::fill(memory, address, pattern, count)?)
                }
                Work::Record(event) => {
                    events.push(event.clone());
                    Action::Record(events.len() - 1)
                }
                Work::Nothing => Action::Nothing,
            };
            let threads = match &action {
                Action::Run(Operation::Launch { grid, .. }) => grid.threads_needed(),
                _ => 0,
            };
            let (index, room) = (earlier.len(), threads.max(MAX_KERNEL_THREADS / MAX_RUNNING));
            node.after.iter().for_each(|&before| earlier[before].followers.push(index));
            Ok(Node { action, room, preceded_by: node.after.len(), followers: Vec::new() })
        })?;
        Ok(Self { nodes, events })
    }
}

/// One launch of a graph.
pub struct Replay {
    graph: Arc<Graph>,
    /// For each of the graph's events, whether and when this replay reached it.
    recordings: Vec<(Counter, Time)>,
    state: Mutex<State>,
    finished: Counter,
    returned_threads: Counter,
}

#[derive(Default)]
struct State {
    /// For each node, how many of its predecessors have yet to end.
    awaited: Vec<usize>,
    ready: VecDeque<usize>,
    room_taken: usize,
    borrowed_threads: u64,
    is_thread_coming: bool,
}

impl Replay {
    pub fn new(graph: Arc<Graph>) -> Self {
        let recordings = graph.events.iter().map(|_| Default::default()).collect();
        let (state, finished, returned_threads) = Default::default();
        Self { graph, recordings, state, finished, returned_threads }
    }

    /// Points the graph's events at this replay, so that waiting for one waits for its node.
    pub fn record_events(&self) {
        for (event, (reached, time)) in self.graph.events.iter().zip(&self.recordings) {
            event.set(reached.at(1), time.clone());
        }
    }

    /// Runs every node. It fails only if a kernel on the device has faulted.
    pub fn run(self: &Arc<Self>, physical: &Arc<PhysicalCpu>) -> Result<(), Error> {
        let nodes = &self.graph.nodes;
        let mut state = lock(&self.state);
        state.awaited = nodes.iter().map(|node| node.preceded_by).collect();
        state.ready = (0..nodes.len()).filter(|&index| nodes[index].preceded_by == 0).collect();
        self.run_ready_nodes(physical, state)?;
        physical.progress.wait(&self.finished.at(nodes.len() as u64))?;
        // The extra host threads hold the graph's modules and memory until they have returned.
        let borrowed = lock(&self.state).borrowed_threads;
        physical.progress.wait(&self.returned_threads.at(borrowed))
    }

    fn run_ready_nodes<'a>(
        self: &'a Arc<Self>,
        physical: &Arc<PhysicalCpu>,
        mut state: MutexGuard<'a, State>,
    ) -> Result<(), Error> {
        let mut finished = 0;
        while let Some(node) = self.next_to_start(&state) {
            state.ready.pop_front();
            state.room_taken += node.room;
            // The next node needs its own host thread, since `node` may spin until that node runs.
            if !state.is_thread_coming && self.next_to_start(&state).is_some() {
                state.is_thread_coming = self.borrow_thread(physical);
                state.borrowed_threads += u64::from(state.is_thread_coming);
            }
            drop(state);
            self.perform(&node.action, physical)?;
            finished += 1;
            state = lock(&self.state);
            state.room_taken -= node.room;
            for &follower in &node.followers {
                state.awaited[follower] -= 1;
                if state.awaited[follower] == 0 {
                    state.ready.push_back(follower);
                }
            }
        }
        drop(state);
        physical.progress.advance(&self.finished, finished);
        Ok(())
    }

    fn next_to_start(&self, state: &State) -> Option<&Node> {
        let node = &self.graph.nodes[*state.ready.front()?];
        (state.room_taken + node.room <= MAX_KERNEL_THREADS).then_some(node)
    }

    fn borrow_thread(self: &Arc<Self>, physical: &Arc<PhysicalCpu>) -> bool {
        let (replay, device) = (self.clone(), physical.clone());
        let job = move || {
            let mut state = lock(&replay.state);
            state.is_thread_coming = false;
            // A fault is ignored here, since the stream's own host thread sees and reports it.
            _ = replay.run_ready_nodes(&device, state);
            let returned = replay.returned_threads.clone();
            drop(replay);
            device.progress.advance(&returned, 1);
        };
        physical.pool.spawn(job).is_ok()
    }

    fn perform(&self, action: &Action, physical: &Arc<PhysicalCpu>) -> Result<(), Error> {
        physical.progress.check()?;
        match action {
            Action::Run(operation) => operation.run(physical)?,
            Action::Record(index) => {
                let (reached, time) = &self.recordings[*index];
                time.get_or_init(Instant::now);
                physical.progress.advance(reached, 1);
            }
            Action::Nothing => {}
        }
        Ok(())
    }
}
