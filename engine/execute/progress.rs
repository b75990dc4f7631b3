//! Which steps are in flight: submitted, and not known to be complete.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use petgraph::graph::NodeIndex;

use crate::plan::Plan;
use crate::protocol::Board;
use crate::scenario::Op;
use crate::spec::Order;

/// Each marker costs an event, which a long loop of small launches would feel.
const MAX_MARKERS: usize = 256;

pub struct Progress<'a> {
    plan: &'a Plan,
    pub board: Board,
    pub site_of: Vec<usize>,
    /// Each node's place in the order of submission.
    turns: Vec<usize>,
    /// Set when a node has been submitted, with its event; a synchronous one is then complete.
    submitted: Vec<OnceLock<()>>,
    /// Each stream's asynchronous nodes, and how many of them are known to be complete.
    queues: Vec<(Vec<NodeIndex>, AtomicUsize)>,
}

impl<'a> Progress<'a> {
    pub fn new(plan: &'a Plan, board: Board, site_of: Vec<usize>) -> Self {
        let mut turns = vec![0; plan.order.len()];
        let mut queues: Vec<(Vec<_>, _)> =
            plan.streams.iter().map(|_| Default::default()).collect();
        for (turn, &node) in plan.order.iter().enumerate() {
            turns[node.index()] = turn;
            if let Some(stream) = plan.graph[node].stream.filter(|_| !plan.graph[node].synchronous)
            {
                queues[stream].0.push(node);
            }
        }
        let submitted = plan.order.iter().map(|_| OnceLock::new()).collect();
        Self { plan, board, site_of, turns, submitted, queues }
    }

    /// For each stream, the nodes whose events are worth watching so that a verdict can rule out
    /// the steps before them. Explicit order gets none, since an event is also a fence,
    /// and nor does a graph.
    pub fn markers(&self) -> Vec<Vec<NodeIndex>> {
        let site = |node: &NodeIndex| self.site_of[node.index()];
        let is_launch = |node: &&NodeIndex| matches!(self.plan.action(**node).op, Op::Launch(_));
        let mut launches = self.plan.order.iter().filter(is_launch).map(site);
        let first = launches.next();
        if self.plan.scenario.order == Order::Explicit
            || !self.plan.batches.is_empty()
            || launches.all(|other| Some(other) == first)
        {
            return Vec::new();
        }
        let most = (MAX_MARKERS / self.queues.len()).max(1);
        let markers = self.queues.iter().map(|(queue, _)| {
            let runs = queue.chunk_by(|one, next| site(one) == site(next));
            let ends: Vec<NodeIndex> = runs.filter_map(<[_]>::last).copied().collect();
            ends.chunks(ends.len().div_ceil(most).max(1)).filter_map(<[_]>::last).copied().collect()
        });
        markers.collect()
    }

    pub fn begin(&self, node: NodeIndex) {
        self.board.start(self.turns[node.index()], self.site_of[node.index()]);
    }

    pub fn note_submitted(&self, node: NodeIndex) {
        if self.plan.graph[node].synchronous {
            self.board.finish(self.turns[node.index()]);
        }
        _ = self.submitted[node.index()].set(());
    }

    pub fn is_submitted(&self, node: NodeIndex) -> bool {
        self.submitted[node.index()].get().is_some()
    }

    pub fn wait_until_submitted(&self, node: NodeIndex) {
        self.submitted[node.index()].wait();
    }

    /// `node` is complete, and so is all before it on its stream.
    pub fn note_complete(&self, node: NodeIndex) {
        if let Some(stream) = self.plan.graph[node].stream {
            self.retire(stream, self.turns[node.index()] + 1);
        }
    }

    /// The streams that pass `is_idle` have completed all that came before `node`.
    pub fn note_idle(&self, node: NodeIndex, is_idle: impl Fn(usize) -> bool) {
        for stream in (0..self.queues.len()).filter(|&stream| is_idle(stream)) {
            self.retire(stream, self.turns[node.index()]);
        }
    }

    pub fn note_device_done(&self, device: usize) {
        for stream in (0..self.queues.len()).filter(|&at| self.plan.streams[at].device == device) {
            self.retire(stream, usize::MAX);
        }
    }

    fn retire(&self, stream: usize, before_turn: usize) {
        let (queue, retired) = &self.queues[stream];
        let count = queue.partition_point(|node| self.turns[node.index()] < before_turn);
        for node in queue.iter().take(count).skip(retired.fetch_max(count, Relaxed)) {
            self.board.finish(self.turns[node.index()]);
        }
    }
}
