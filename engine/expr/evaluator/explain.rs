//! Finds the operands, such as `a[i] = 0`, that a message shows to explain a condition's result.

use super::column::{Lanes, Mask};
use super::{Evaluator, Frame};
use crate::expr::Expr;
use crate::expr::ir::{Fold, Node, Op, Reduce, Unrolled};
use crate::expr::syntax::Kind;

/// The most operands that are shown.
const SHOWN: usize = 12;

struct Explainer<'a> {
    frame: Frame<'a>,
    operands: Vec<(String, String)>,
}

impl Evaluator<'_> {
    pub fn explain(&self, root: &Node, index: usize) -> Vec<(String, String)> {
        let mut explainer = Explainer { frame: self.frame(index, 1), operands: Vec::new() };
        explainer.visit(root);
        explainer.operands
    }
}

/// Whether `expr` is a literal, perhaps with a sign, so that showing its value adds nothing.
fn is_plain(expr: &Expr) -> bool {
    match expr.kind() {
        Kind::Prefix(_, operand) => is_plain(operand),
        kind => matches!(kind, Kind::Literal(_)),
    }
}

impl Explainer<'_> {
    fn add(&mut self, text: &str, value: String) {
        let operand = (text.to_owned(), value);
        if self.operands.len() < SHOWN && !self.operands.contains(&operand) {
            self.operands.push(operand);
        }
    }

    fn show(&mut self, node: &Node) {
        if !is_plain(&node.label)
            && !matches!(node.op, Op::Position)
            && let Ok(column) = self.frame.eval(node, &Mask::ALL)
        {
            self.add(node.label.text(), column.value(0).to_string());
        }
    }

    fn holds(&mut self, node: &Node) -> Option<bool> {
        self.frame.eval(node, &Mask::ALL).ok().map(|column| column.to().get(0))
    }

    fn visit(&mut self, node: &Node) {
        if self.operands.len() == SHOWN {
            return;
        }
        let named = matches!(node.label.kind(), Kind::Name(_) | Kind::Field(..) | Kind::Index(..));
        if named || matches!(node.op, Op::Measurement(_)) {
            self.show(node);
        }
        match &node.op {
            Op::Known(_, operands) => {
                operands.iter().for_each(|(text, value)| self.add(text, value.clone()));
            }
            Op::Select => {
                self.visit(&node.args[0]);
                if let Some(holds) = self.holds(&node.args[0]) {
                    self.visit(&node.args[if holds { 1 } else { 2 }]);
                }
            }
            Op::Chain(fold, unrolled) => self.chain(node, *fold, unrolled),
            Op::Reduce(reduce) => _ = self.deciding_term(node, reduce),
            op => {
                if matches!(op, Op::Compare(..)) {
                    node.args.iter().for_each(|side| self.show(side));
                }
                node.args.iter().for_each(|arg| self.visit(arg));
            }
        }
    }

    fn chain(&mut self, node: &Node, fold: Fold, unrolled: &Unrolled) {
        let decider = fold.decisive().and_then(|decisive| {
            (0..).zip(&node.args).find(|(_, term)| self.holds(term) == Some(decisive))
        });
        match (decider, unrolled) {
            (Some((round, term)), Some((variable, start))) => {
                self.add(variable, (start + round).to_string());
                self.visit(term);
            }
            (Some((_, term)), None) => self.visit(term),
            (None, None) => node.args.iter().for_each(|term| self.visit(term)),
            (None, Some(_)) => {}
        }
    }

    /// Explains the first term of an `all` that is false, or of an `any` that is true.
    fn deciding_term(&mut self, node: &Node, reduce: &Reduce) -> Option<()> {
        reduce.fold.decisive()?;
        let ranges = self.frame.ranges(node, reduce, &Mask::ALL).ok()?;
        let decider = self.frame.along(node, reduce, &ranges, 0).ok()?.1?;
        self.add(&reduce.variable, decider.to_string());
        self.frame.hoist(reduce).ok()?;
        self.frame.slots.push((reduce.slot, Lanes::Same(decider).into()));
        self.visit(&reduce.body);
        Some(())
    }
}
