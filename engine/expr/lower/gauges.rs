//! Lowers calls of `seconds`, `entered` and `hits`, which measure the run.

use super::{Lowering, Step, Term, as_integer};
use crate::diagnostic::Code;
use crate::expr::ir::{Node, Op};
use crate::expr::{Expr, Gauge, Quantity};

impl Lowering<'_> {
    pub(super) fn seconds(&mut self, id: &Expr, expr: &Expr) -> Step<Term> {
        let id = self.text(id, "seconds('upload')")?;
        self.gauge(Quantity::Seconds(id), expr)
    }

    pub(super) fn entered(&mut self, function: &Expr, expr: &Expr) -> Step<Term> {
        let function = self.text(function, "entered('square')")?;
        self.gauge(Quantity::Entered(function), expr)
    }

    pub(super) fn hits(&mut self, file: &Expr, line: &Expr, expr: &Expr) -> Step<Term> {
        let file = self.text(file, "hits('square.hip', 12)")?;
        let number = self.integer(line)?;
        let number = self.settle(&number)?;
        let Some(line @ 1..) = as_integer(&number).and_then(|line| u32::try_from(line).ok()) else {
            let message = format!("there is no line {number}");
            return Err(line.error(Code::ExprArguments, message, "lines count from 1").into());
        };
        self.gauge(Quantity::Hits { file, line }, expr)
    }

    fn gauge(&mut self, quantity: Quantity, expr: &Expr) -> Step<Term> {
        let Some(device) = self.scope.judged_device() else {
            let message = format!("`{}` is known only after the run", expr.text());
            let help = "use it in an expectation's `that`, `all` or `equals`";
            return Err(expr.error(Code::ExprNotConstant, message, help).into());
        };
        let node = Node::new(Op::Gauge(self.gauges.len()), Vec::new(), quantity.element(), expr);
        self.gauges.push(Gauge { quantity, device, span: expr.span().clone() });
        Ok(node.into())
    }
}
