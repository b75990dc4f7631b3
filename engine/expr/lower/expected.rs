//! Checks that the constants in an expectation's `equals` fit the checked buffer's type.

use super::{Lowering, OrStop, Purpose, Term, overflow};
use crate::element::ElementType;
use crate::expr::ir::{Node, Op};
use crate::expr::syntax::Kind;
use crate::expr::{Binding, Expr, Result, Scope, Value};

impl Expr {
    /// Refuses this expected constant, or array of constants, if it overflows or does not fit
    /// `element`. Returns whether it is written with `nan`, directly or through a `[let]` or param.
    /// The caller must already have evaluated it without error.
    pub fn check_expected(&self, scope: &dyn Scope, element: ElementType) -> Result<bool> {
        let mut lowering = Lowering { purpose: Purpose::Expected(element), ..Lowering::new(scope) };
        lowering.check_expected(self, element)?;
        lowering.log_constant_ranges()?;
        Ok(lowering.mentions_nan)
    }
}

/// Checks the constants that a computed value picks from, as in `i > 0 ? 300 : 0`.
pub fn check_stored_constants(node: &Node, element: ElementType) -> Result<()> {
    let half = 1_i128 << (8 * element.size() - 1);
    let require_fit = |value: &Value| match value.as_integer() {
        // A mask such as `x == y ? -1 : 0` loses no bits, whether the type is signed or not.
        Some(whole) if element != ElementType::Bool && (-half..2 * half).contains(&whole) => Ok(()),
        _ => element.require_fit(value, node.label.span()),
    };
    match (&node.folded, &node.op) {
        _ if overflow::may_wrap_into(node, element) => Ok(()),
        (Some(value), _) => require_fit(value),
        (None, Op::Item(items)) => items.iter().try_for_each(require_fit),
        (None, Op::Select) => {
            node.args[1..].iter().try_for_each(|branch| check_stored_constants(branch, element))
        }
        _ => Ok(()),
    }
}

impl Lowering<'_> {
    fn check_expected(&mut self, expr: &Expr, element: ElementType) -> OrStop<()> {
        match expr.kind() {
            Kind::Array(items) => {
                return items.iter().try_for_each(|item| self.check_expected(item, element));
            }
            Kind::Name(name) => {
                if let Some(Binding::Alias(body)) = self.scope.lookup(name, expr.span())? {
                    return self.check_expected(&body, element);
                }
            }
            _ => {}
        }
        let require_fit = |value: &Value| Ok(element.require_fit(value, expr.span())?);
        match self.term(expr)? {
            Term::Other(Value::Array(items)) => items.iter().try_for_each(require_fit),
            term => {
                let mut root = term.number(expr)?;
                overflow::forbid_within(&mut root, &self.budget);
                let value = self.value_of(&root)?;
                if overflow::may_wrap_into(&root, element) { Ok(()) } else { require_fit(&value) }
            }
        }
    }
}
