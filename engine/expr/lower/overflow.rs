//! Sets `must_fit` on the signed arithmetic of an expectation, which makes overflow an error.
//!
//! If an expected value overflowed just as the kernel's result did, a wrong result would pass.
//! The pass bounds each value by its *bits*: the magnitude is at most 2 to that power. Only
//! operations that can reach 63 bits are checked during the run, so most cost nothing.

use std::cell::Cell;

use crate::element::{ElementKind, ElementType};
use crate::expr::ir::{Binary, Fold, Node, Op, Unary};
use crate::expr::{Value, evaluator};

/// The bits of a value that could be any `i64`.
const ANY_BITS: u32 = 63;
/// The bits of `i`. No buffer has more elements than a process has addresses.
const POSITION_BITS: u32 = 48;

/// Whether the type of `root` shows that it is meant to wrap when it is stored as `element`.
pub fn may_wrap_into(root: &Node, element: ElementType) -> bool {
    match root.element.kind() {
        ElementKind::Bool => false,
        ElementKind::Signed if root.element.size() == 8 => false,
        ElementKind::Unsigned if root.element.size() == 8 => !matches!(root.op, Op::Known(..)),
        ElementKind::Signed | ElementKind::Unsigned | ElementKind::Float => {
            root.element.size() == element.size()
        }
    }
}

/// Makes overflow an error within `root`, and in storing it as `element`. Unsigned integers, and
/// those below 32 bits, are meant to wrap, so they are not checked.
pub fn forbid(mut root: Node, element: ElementType, budget: &Cell<u64>) -> Node {
    if element.is_integer() && (!element.is_signed() || element.size() < 4) {
        return root;
    }
    let bits = forbid_within(&mut root, budget);
    let always_fits = bits < 31 || root.element.is_float() || may_wrap_into(&root, element);
    if always_fits || element != ElementType::I32 {
        return root;
    }
    let label = root.label.clone();
    Node { must_fit: true, ..Node::new(Op::Cast, vec![root], element, &label) }
}

/// Makes overflow an error within `root`, and returns the bits of its value.
pub fn forbid_within(root: &mut Node, budget: &Cell<u64>) -> u32 {
    OverflowPass { budget, variables: Vec::new(), marked: 0 }.visit(root)
}

struct OverflowPass<'a> {
    budget: &'a Cell<u64>,
    /// The slot and the bits of each enclosing reduction's variable.
    variables: Vec<(usize, u32)>,
    marked: usize,
}

impl OverflowPass<'_> {
    /// Sets `must_fit` where it is needed under `node`, and returns the bits of its value.
    fn visit(&mut self, node: &mut Node) -> u32 {
        let (before, may_wrap) = (self.marked, wraps_on_purpose(node));
        let bits = if may_wrap { ANY_BITS } else { self.bits(node) };
        if !may_wrap
            && node.element == ElementType::I64
            && bits >= ANY_BITS
            && can_overflow(&node.op)
        {
            node.must_fit = true;
            self.marked += 1;
        }
        if self.marked > before && node.folded.take().is_some() {
            // Fold again with the checks. A node that overflows stays unfolded, to fail if reached.
            node.folded = evaluator::evaluate(node, self.budget).ok();
        }
        match node.folded {
            Some(Value::Int(value)) => bits_for(value.unsigned_abs()),
            _ => bits.min(bits_of(node.element)),
        }
    }

    /// The bits that the exact result may need.
    fn bits(&mut self, node: &mut Node) -> u32 {
        // Indices are not checked: they are most of the work, and a wrapped one is out of range.
        if matches!(node.op, Op::Load(_) | Op::Item(_)) {
            return ANY_BITS;
        }
        let args = Vec::from_iter(node.args.iter_mut().map(|arg| self.visit(arg)));
        let widest = args.iter().copied().max().unwrap_or(0);
        match &mut node.op {
            Op::Position => POSITION_BITS,
            Op::Slot(slot) => {
                let variable = self.variables.iter().find(|(own, _)| own == slot);
                variable.map_or(ANY_BITS, |(_, bits)| *bits)
            }
            Op::Unary(Unary::Popcount, _) => 6,
            Op::Unary(Unary::Negate | Unary::Abs, _) | Op::Cast => widest,
            Op::Select => args[1].max(args[2]),
            Op::Binary(Binary::Multiply, _) => args[0] + args[1],
            Op::Binary(Binary::ShiftLeft, _) => match node.args[1].folded {
                Some(Value::Int(count @ 0..64)) => args[0] + count as u32,
                _ => ANY_BITS,
            },
            Op::Binary(Binary::Divide | Binary::CeilDivide | Binary::ShiftRight, _) => args[0],
            Op::Binary(Binary::Remainder, _) => args[1],
            Op::Binary(..) | Op::Unary(..) => widest + 1,
            Op::Chain(..) => widest + bits_for(args.len() as u64),
            Op::Reduce(reduce) => {
                self.variables.push((reduce.slot, widest));
                let term = self.visit(&mut reduce.body);
                self.variables.pop();
                if reduce.fold == Fold::Sum { term + widest + 1 } else { term }
            }
            _ => ANY_BITS,
        }
    }
}

fn bits_for(magnitude: u64) -> u32 {
    magnitude.next_power_of_two().ilog2()
}

fn bits_of(element: ElementType) -> u32 {
    match element.kind() {
        ElementKind::Bool => 0,
        ElementKind::Signed => 8 * element.size() as u32 - 1,
        ElementKind::Unsigned | ElementKind::Float => (8 * element.size() as u32).min(ANY_BITS),
    }
}

/// Whether `node` is a cast to an integer, unsigned arithmetic, a mask that keeps only low bits, or
/// the sign bit written as `1 << 63`.
fn wraps_on_purpose(node: &Node) -> bool {
    let is_mask = |arg: &Node| matches!(arg.folded, Some(Value::Int(0..)));
    match node.op {
        Op::Cast => node.source.is_call() && node.element.is_integer(),
        Op::Binary(Binary::ShiftLeft, _) if node.folded == Some(Value::Int(i64::MIN)) => true,
        Op::Binary(Binary::BitAnd, _) if node.args.iter().any(is_mask) => true,
        Op::Binary(_, operands) | Op::Compare(_, operands) => operands == ElementType::U64,
        _ => false,
    }
}

fn can_overflow(op: &Op) -> bool {
    use Binary::{Add, CeilDivide, Divide, Multiply, ShiftLeft, Subtract};
    match op {
        Op::Binary(op, _) => {
            matches!(op, Add | Subtract | Multiply | Divide | CeilDivide | ShiftLeft)
        }
        Op::Unary(op, _) => matches!(op, Unary::Negate | Unary::Abs),
        Op::Chain(fold, _) => *fold == Fold::Sum,
        Op::Reduce(reduce) => reduce.fold == Fold::Sum,
        _ => false,
    }
}
