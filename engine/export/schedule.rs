//! Orders the plan's steps for a program with one thread, and finds the loops among them.

use std::collections::{BTreeMap, VecDeque};

use petgraph::graph::NodeIndex;

use crate::plan::{Plan, Wait};

/// The most steps in the body of a loop.
const LONGEST_BODY: usize = 64;
const FEWEST_REPEATS: usize = 3;

pub fn awaited(wait: Wait) -> NodeIndex {
    let (Wait::Host(earlier) | Wait::Stream(earlier)) = wait;
    earlier
}

/// The order in which to submit the steps. hipscen has a thread for each device, and the program
/// has only one. So a step that may block the host is put off until no other device has anything to
/// queue. Each device's own steps keep their order.
pub fn order(plan: &Plan) -> Vec<NodeIndex> {
    let mut queues: BTreeMap<usize, VecDeque<(usize, NodeIndex)>> = BTreeMap::new();
    for (position, &node) in plan.order.iter().enumerate() {
        queues.entry(plan.action(node).device).or_default().push_back((position, node));
    }
    let may_block = |node: NodeIndex| {
        plan.graph[node].synchronous
            || plan.graph[node].waits.iter().any(|wait| matches!(wait, Wait::Host(_)))
            || plan.action(node).op.is_blocking()
    };
    let (mut order, mut is_submitted) = (Vec::new(), vec![false; plan.order.len()]);
    loop {
        let heads = queues.values().filter_map(|queue| queue.front().copied());
        let ready = heads.filter(|&(_, node)| {
            let waits = plan.graph[node].waits.iter().map(|&wait| awaited(wait));
            let edges = plan.graph.neighbors_directed(node, petgraph::Direction::Incoming);
            waits.chain(edges).all(|earlier| is_submitted[earlier.index()])
        });
        // The earliest remaining step is always ready, so this ends only when all are submitted.
        let Some((_, node)) = ready.min_by_key(|&(position, node)| (may_block(node), position))
        else {
            return order;
        };
        queues.entry(plan.action(node).device).or_default().pop_front();
        is_submitted[node.index()] = true;
        order.push(node);
    }
}

/// Splits the steps into consecutive groups, each with the number of times that it repeats.
pub fn loops(mut steps: &[String]) -> Vec<(&[String], usize)> {
    let mut runs = Vec::new();
    while !steps.is_empty() {
        let repeats = (1..=LONGEST_BODY.min(steps.len())).map(|len| {
            let body = &steps[..len];
            (body, steps.chunks(len).take_while(|next| *next == body).count())
        });
        let repeats = repeats.filter(|(_, count)| *count >= FEWEST_REPEATS).rev();
        let (body, count) =
            repeats.max_by_key(|(body, count)| body.len() * count).unwrap_or((&steps[..1], 1));
        runs.push((body, count));
        steps = &steps[body.len() * count..];
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_repeats_becomes_a_loop() {
        let steps = Vec::from_iter("xababababababaccy".chars().map(String::from));
        let runs =
            loops(&steps).into_iter().map(|(body, count)| format!("{}{count}", body.concat()));
        assert_eq!(Vec::from_iter(runs), ["x1", "ab6", "a1", "c1", "c1", "y1"]);
    }
}
