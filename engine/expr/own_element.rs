//! Finds an expectation that reads the very element that it is judging, and so cannot fail.

use std::ops::Range;

use super::evaluator::{CHUNK, Evaluator};
use super::ir::{Needs, Node, Op};
use super::{Expr, Program};
use crate::element::ElementType;

impl Program {
    /// A read of `buffer`'s current contents whose index equals `i` for all `elements`. The index
    /// may be spelt in any way, such as `y[row * n + column]`.
    pub fn read_of_own_element(&self, buffer: usize, elements: &Range<usize>) -> Option<&Expr> {
        let input = self.inputs().iter().position(|it| it.buffer == buffer && !it.initial)?;
        let read = nodes(self.root()).find(|node| {
            matches!(&node.op, Op::Load(load) if load.input == input)
                && is_position(&node.args[0], elements)
        });
        read.map(|node| &node.source)
    }
}

fn nodes(root: &Node) -> impl Iterator<Item = &Node> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(&node.args);
        if let Op::Reduce(reduce) = &node.op {
            pending.extend(reduce.hoisted.iter().map(|(_, part)| part).chain([&reduce.body]));
        }
        Some(node)
    })
}

/// Whether `index` equals `i` for all `elements`, which is found by evaluating it.
fn is_position(index: &Node, elements: &Range<usize>) -> bool {
    let needs_no_slots = |node: &Node| !matches!(node.op, Op::Slot(_) | Op::Reduce(_));
    if index.needs.without(Needs::POSITION) != Needs::NOTHING || !nodes(index).all(needs_no_slots) {
        return false;
    }
    let holds_from = |first: usize| {
        let chunk = first..elements.end.min(first + CHUNK);
        let mut values = vec![0; chunk.len() * size_of::<u64>()];
        Evaluator::new(&[], 0).fill(index, ElementType::U64, first, &mut values).is_ok()
            && values.into_iter().eq(chunk.flat_map(|at| (at as u64).to_le_bytes()))
    };
    matches!(index.op, Op::Position) || elements.clone().step_by(CHUNK).all(holds_from)
}
