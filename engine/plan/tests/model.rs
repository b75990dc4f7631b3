//! Simulates a plan in any order that its threads, streams and events allow. It obeys only the
//! plan's streams and waits, and reads its edges only within a batch (one HIP or CUDA graph).

use std::collections::{BTreeMap, VecDeque};

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;

use crate::plan::{Argument, Batch, Plan, StreamName, Wait};
use crate::scenario::{Op, Region, mix};
use crate::spec::Memory;

#[derive(Debug, PartialEq)]
pub struct State {
    buffers: Vec<Vec<u64>>,
    variables: Vec<u64>,
    /// The values that each check between steps saw.
    seen: BTreeMap<usize, Vec<u64>>,
}

impl State {
    fn new(plan: &Plan) -> Self {
        let buffers = plan.scenario.buffers.iter().zip(0..);
        let buffers =
            buffers.map(|(buffer, id)| (0..buffer.len as u64).map(|at| id << 8 | at).collect());
        let variables = vec![0; plan.scenario.loads.len()];
        Self { buffers: buffers.collect(), variables, seen: BTreeMap::new() }
    }

    fn slice(&mut self, region: &Region) -> &mut [u64] {
        &mut self.buffers[region.buffer][region.range.clone()]
    }

    /// Does a node's work. `staged` is a copy's source, if the runtime read that at submission.
    fn perform(&mut self, plan: &Plan, node: NodeIndex, staged: Option<Vec<u64>>) {
        match (&plan.action(node).op, &plan.graph[node].arguments[..]) {
            (Op::Fill { region, bits, .. }, _) => self.slice(region).fill(*bits),
            (Op::Copy { from, to, .. }, _) => {
                let values = staged.unwrap_or_else(|| self.slice(from).to_vec());
                self.slice(to).copy_from_slice(&values);
            }
            (
                Op::Launch(launch),
                [Argument::Address { region: out, .. }, Argument::Address { region: input, .. }],
            ) => {
                let action = plan.action(node);
                let step = (action.span.range.start * 8 + action.device) as u64;
                let mut hash = self.slice(input).iter().fold(step, |a, b| mix(a ^ b));
                if plan.scenario.units[plan.scenario.loads[launch.load].unit].name == "counting" {
                    hash = mix(hash ^ self.variables[launch.load]);
                    self.variables[launch.load] = hash;
                }
                self.slice(out).iter_mut().for_each(|value| *value = mix(*value ^ hash));
            }
            (Op::Check(check), _) => {
                let values = self.slice(plan.scenario.checks[*check].subject().unwrap()).to_vec();
                self.seen.insert(*check, values);
            }
            (Op::Wait(_), _) => {}
            (other, _) => panic!("the random specs have no {other:?}"),
        }
    }
}

pub fn in_file_order(plan: &Plan) -> State {
    let mut state = State::new(plan);
    plan.graph.node_indices().for_each(|node| state.perform(plan, node, None));
    state
}

struct Run<'a> {
    plan: &'a Plan,
    state: State,
    /// The nodes that each device's thread has yet to submit, and that each stream has yet to run.
    threads: Vec<VecDeque<NodeIndex>>,
    streams: Vec<VecDeque<(NodeIndex, Option<Vec<u64>>)>>,
    complete: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Move {
    Submit(usize),
    Run(usize),
}

pub fn in_some_order(plan: &Plan, seed: u64) -> State {
    let mut run = Run {
        plan,
        state: State::new(plan),
        threads: (0..plan.scenario.ordinals.len())
            .map(|device| plan.submitted_by(device).collect())
            .collect(),
        streams: vec![VecDeque::new(); plan.streams.len()],
        complete: vec![false; plan.order.len()],
    };
    let mut chance = seed;
    while run.complete.contains(&false) {
        let mut moves: Vec<Move> =
            (0..run.threads.len()).filter(|&at| run.can_submit(at)).map(Move::Submit).collect();
        // On odd seeds the host runs as far ahead as it can, as it does on a real machine.
        if moves.is_empty() || seed.is_multiple_of(2) {
            moves.extend((0..run.streams.len()).filter(|&at| run.can_run(at)).map(Move::Run));
        }
        assert!(!moves.is_empty(), "the plan deadlocks");
        chance = mix(chance + 1) >> 1;
        run.make(moves[chance as usize % moves.len()], chance);
    }
    run.state
}

impl Run<'_> {
    fn is_met(&self, earlier: NodeIndex) -> bool {
        let node = &self.plan.graph[earlier];
        assert!(node.synchronous || node.signals, "a wait has no event");
        self.complete[earlier.index()]
    }

    fn can_submit(&self, device: usize) -> bool {
        let Some(&node) = self.threads[device].front() else { return false };
        let is_busy = |name: &Option<String>| {
            self.plan.streams.iter().zip(&self.streams).any(|(stream, queue)| {
                let is_named = |name: &String| stream.name == StreamName::Named(name.clone());
                stream.device == device && name.as_ref().is_none_or(is_named) && !queue.is_empty()
            })
        };
        let mut waits = self.plan.graph[node].waits.iter();
        waits.all(|&wait| !matches!(wait, Wait::Host(earlier) if !self.is_met(earlier)))
            && !matches!(&self.plan.action(node).op, Op::Wait(name) if is_busy(name))
    }

    fn can_run(&self, stream: usize) -> bool {
        self.streams[stream].front().is_some_and(|(node, _)| {
            let mut waits = self.plan.graph[*node].waits.iter();
            waits.all(|&(Wait::Host(earlier) | Wait::Stream(earlier))| self.is_met(earlier))
        })
    }

    fn make(&mut self, next: Move, chance: u64) {
        let (node, staged) = match next {
            Move::Run(stream) => self.streams[stream].pop_front().unwrap(),
            Move::Submit(device) => {
                let node = self.threads[device].pop_front().unwrap();
                // A runtime reads pageable memory in the call, not when the stream comes to it.
                let staged = match &self.plan.action(node).op {
                    Op::Copy { from, .. }
                        if self.plan.scenario.buffers[from.buffer].memory == Memory::Host =>
                    {
                        Some(self.state.slice(from).to_vec())
                    }
                    _ => None,
                };
                match self.plan.graph[node].stream {
                    Some(stream) => return self.streams[stream].push_back((node, staged)),
                    None => (node, staged),
                }
            }
        };
        match self.plan.graph[node].batch {
            Some(batch) => self.replay(&self.plan.batches[batch], chance),
            None => self.state.perform(self.plan, node, staged),
        }
        self.complete[node.index()] = true;
    }

    /// Runs the first replay's nodes once for each replay, as a graph does, in a random order.
    fn replay(&mut self, batch: &Batch, mut chance: u64) {
        let plan = self.plan;
        for round in batch.rounds(&plan.order) {
            let mut pending = batch.rounds(&plan.order).next().unwrap().to_vec();
            while !pending.is_empty() {
                let is_ready = |node: &NodeIndex| {
                    plan.graph
                        .neighbors_directed(*node, Incoming)
                        .all(|other| !pending.contains(&other))
                };
                let ready: Vec<_> = pending.iter().copied().filter(is_ready).collect();
                chance = mix(chance + 1) >> 1;
                let node = ready[chance as usize % ready.len()];
                self.state.perform(plan, node, None);
                pending.retain(|&other| other != node);
            }
            round.iter().for_each(|node| self.complete[node.index()] = true);
        }
    }
}
