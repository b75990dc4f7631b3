//! Lowers C's operators, with C's rules for types and for short circuits.

use super::{Lowering, OrStop, Term, joined_type, require_integer};
use crate::diagnostic::Code;
use crate::element::ElementType;
use crate::expr::evaluator::Column;
use crate::expr::ir::{Binary, Comparison, Fold, Needs, Node, Op, Unary};
use crate::expr::syntax::{Infix, Kind, Prefix};
use crate::expr::{Expr, Value};

impl Lowering<'_> {
    pub(super) fn prefix(&mut self, op: Prefix, operand: &Expr, expr: &Expr) -> OrStop<Term> {
        let operand = self.number(operand)?;
        let promoted = operand.element.common(operand.element);
        let (op, element) = match op {
            Prefix::Plus => (Op::Cast, promoted),
            Prefix::Minus => (Op::Unary(Unary::Negate, promoted), promoted),
            Prefix::Not => (Op::Unary(Unary::Not, ElementType::Bool), ElementType::Bool),
            Prefix::Complement => {
                require_integer(&operand)?;
                (Op::Unary(Unary::Complement, promoted), promoted)
            }
        };
        self.build(op, vec![operand], element, expr)
    }

    pub(super) fn infix(&mut self, op: Infix, sides: [&Expr; 2], expr: &Expr) -> OrStop<Term> {
        let [left, right] = sides;
        match op {
            Infix::Arithmetic(op) => {
                let args = vec![self.number(left)?, self.number(right)?];
                self.arithmetic(op, args, expr)
            }
            Infix::Compare(op) => self.compare(op, left, right, expr),
            Infix::And => self.logical(Fold::All, left, right, expr),
            Infix::Or => self.logical(Fold::Any, left, right, expr),
        }
    }

    pub(super) fn arithmetic(&self, op: Binary, args: Vec<Node>, expr: &Expr) -> OrStop<Term> {
        if op.needs_integers() {
            args.iter().try_for_each(require_integer)?;
        }
        let element = if op.shifts() { common(&args[..1]) } else { common(&args) };
        self.build(Op::Binary(op, element), args, element, expr)
    }

    fn compare(&mut self, op: Comparison, left: &Expr, right: &Expr, expr: &Expr) -> OrStop<Term> {
        let equality = matches!(op, Comparison::Equal | Comparison::NotEqual);
        match (self.term(left)?, self.term(right)?) {
            (Term::Other(a), Term::Other(b)) if equality => {
                let (a, b) = (by_name(a), by_name(b));
                if !matches!((&a, &b), (Value::Text(_), Value::Text(_))) {
                    let message = format!("{} cannot be compared with {}", a.kind(), b.kind());
                    let help = "compare an item or a field";
                    return Err(expr.error(Code::ExprType, message, help).into());
                }
                let holds = Value::Bool((a == b) == (op == Comparison::Equal));
                let operands = [(left, a), (right, b)]
                    .iter()
                    .filter(|(side, _)| !matches!(side.kind(), Kind::Literal(_)))
                    .map(|(side, value)| (side.text().to_owned(), value.quoted()))
                    .collect();
                Ok(Node::leaf(Op::Known(holds, operands), ElementType::Bool, expr).into())
            }
            (a, b) => {
                let args = vec![a.number(left)?, b.number(right)?];
                self.build(Op::Compare(op, common(&args)), args, ElementType::Bool, expr)
            }
        }
    }

    /// Whether `node` holds, if that is known before the run.
    pub(super) fn known_truth(&self, node: &mut Node) -> Option<bool> {
        if node.folded.is_none() && node.needs == Needs::NOTHING {
            node.folded = self.value_of(node).ok();
        }
        Some(Column::of(node.folded.as_ref()?)?.to().get(0))
    }

    fn logical(&mut self, fold: Fold, left: &Expr, right: &Expr, expr: &Expr) -> OrStop<Term> {
        let mut args = vec![self.number(left)?];
        let known = self.known_truth(&mut args[0]);
        if known == fold.decisive() {
            self.untaken(right)?.map(|term| term.number(right)).transpose()?;
        } else {
            args.push(self.under_guard(known.is_none(), |this| this.number(right))?);
        }
        self.build(Op::Chain(fold, None), args, ElementType::Bool, expr)
    }

    pub(super) fn conditional(&mut self, parts: [&Expr; 3], expr: &Expr) -> OrStop<Term> {
        let [test, then, otherwise] = parts;
        let mut test = self.number(test)?;
        match self.known_truth(&mut test) {
            Some(true) => self.decided(then, otherwise, expr),
            Some(false) => self.decided(otherwise, then, expr),
            None => self.select(test, [then, otherwise], expr),
        }
    }

    /// A `?:` whose test is constant. The branch that is not taken still affects the type.
    fn decided(&mut self, taken: &Expr, other: &Expr, expr: &Expr) -> OrStop<Term> {
        match (self.term(taken)?, self.untaken(other)?) {
            (Term::Number(taken), Some(Term::Number(other))) if taken.element != other.element => {
                let element = taken.element.common(other.element);
                self.build(Op::Cast, vec![*taken], element, expr)
            }
            (taken, _) => Ok(taken),
        }
    }

    fn select(&mut self, test: Node, branches: [&Expr; 2], expr: &Expr) -> OrStop<Term> {
        let mut args = vec![test];
        for branch in branches {
            let term = self.under_guard(true, |this| this.term(branch))?;
            if matches!(term, Term::Other(_)) {
                // Only a constant test can choose a text. This call reports why the test varies.
                self.value_of(&args[0])?;
            }
            args.push(term.number(branch)?);
        }
        let element = joined_type([args[1].element, args[2].element]);
        self.build(Op::Select, args, element, expr)
    }
}

/// The type of arithmetic on all of `args`.
pub(super) fn common(args: &[Node]) -> ElementType {
    args.iter().fold(ElementType::I64, |element, arg| element.common(arg.element))
}

/// Replaces a table with its `name` field, by which it is both compared and shown.
fn by_name(value: Value) -> Value {
    match &value {
        Value::Table(fields) => fields.get("name").cloned().unwrap_or(value),
        _ => value,
    }
}
