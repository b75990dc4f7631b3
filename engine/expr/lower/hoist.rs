//! Moves the loop-invariant parts of a reduction's body out of the loop, unless they may fail.

use crate::expr::evaluator;
use crate::expr::ir::{Needs, Node, Op};

/// Hoists in every reduction under `node`. Each part gets a new temporary, which `slots` counts.
pub fn all_reductions(node: &mut Node, slots: &mut usize) {
    node.args.iter_mut().for_each(|arg| all_reductions(arg, slots));
    if let Op::Reduce(reduce) = &mut node.op {
        all_reductions(&mut reduce.body, slots);
        hoist(&mut reduce.body, reduce.variable_bit, &mut reduce.hoisted, slots);
    }
}

fn hoist(node: &mut Node, variable: Needs, hoisted: &mut Vec<(usize, Node)>, slots: &mut usize) {
    if node.folded.is_some() || node.args.is_empty() {
        return;
    }
    if node.needs.overlaps(variable) || may_fail(node) {
        return node.args.iter_mut().for_each(|arg| hoist(arg, variable, hoisted, slots));
    }
    let read = Node::slot(*slots, node.needs, node.element, &node.label);
    hoisted.push((*slots, std::mem::replace(node, read)));
    *slots += 1;
}

fn may_fail(node: &Node) -> bool {
    let itself = match node.op {
        _ if node.folded.is_some() => return false,
        _ if node.must_fit => true,
        Op::Fail(_) | Op::Load(_) | Op::Item(_) | Op::Reduce(_) => true,
        Op::Binary(op, _) if op.divides() || op.shifts() => {
            !node.args[1].folded.as_ref().is_some_and(|right| evaluator::accepts(op, right))
        }
        _ => false,
    };
    itself || node.args.iter().any(may_fail)
}
