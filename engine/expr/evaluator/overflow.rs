//! Reports signed overflow during evaluation, in the nodes that lowering marked with `must_fit`.

use super::Eval;
use super::column::{Column, Lanes, Mask};
use crate::diagnostic::Code;
use crate::expr::ir::{Binary, Node};

/// Refuses `a op b` where it overflows 64 bits.
pub fn check_binary(node: &Node, op: Binary, [a, b]: [&Column; 2], mask: &Mask) -> Eval<()> {
    if !node.must_fit {
        return Ok(());
    }
    let (a, b) = (a.to::<i64>(), b.to::<i64>());
    let overflows = match op {
        Binary::Add => a.zip(&b, |a, b| a.checked_add(b).is_none()),
        Binary::Subtract => a.zip(&b, |a, b| a.checked_sub(b).is_none()),
        Binary::Multiply => a.zip(&b, |a, b| a.checked_mul(b).is_none()),
        Binary::ShiftLeft => a.zip(&b, |a, b| a.wrapping_shl(b as u32).wrapping_shr(b as u32) != a),
        _ => a.zip(&b, |a, b| a == i64::MIN && b == -1),
    };
    refuse(node, &overflows, mask)
}

/// Refuses to negate `i64::MIN`.
pub fn check_negation(node: &Node, a: &Column, mask: &Mask) -> Eval<()> {
    check_binary(node, Binary::Subtract, [&Lanes::Same(0_i64).into(), a], mask)
}

/// Refuses a sum of `total` and `count` terms if any partial sum overflows.
pub fn check_sum(node: &Node, total: &Column, terms: &Column, count: usize) -> Eval<()> {
    if !node.must_fit {
        return Ok(());
    }
    let (total, terms) = (total.to::<i64>().get(0), terms.to::<i64>());
    let sum = (0..count).try_fold(total, |sum, lane| sum.checked_add(terms.get(lane)));
    refuse(node, &Lanes::Same(sum.is_none()), &Mask::ALL)
}

/// Refuses a value that the node's own type cannot hold.
pub fn check_stored(node: &Node, value: &Column, mask: &Mask) -> Eval<()> {
    let most = i64::MAX >> (64 - 8 * node.element.size());
    let lane = value.to::<i64>().find(mask, |value| value > most || value < !most);
    let Some(lane) = lane else { return Ok(()) };
    Err(node.element.too_narrow(&value.value(lane), node.source.span()).into())
}

fn refuse(node: &Node, overflows: &Lanes<bool>, mask: &Mask) -> Eval<()> {
    if overflows.find(mask, |overflows| overflows).is_none() {
        return Ok(());
    }
    let message = format!("`{}` overflows `i64`", node.source.text());
    let help = "use smaller values; if wrapping is meant, cast the result, as in `i64(...)`";
    Err(node.source.error(Code::ExprOverflow, message, help).into())
}
