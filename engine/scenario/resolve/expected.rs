//! Resolves the values of an `equals`, which has stricter rules than an `init`.

use super::data::{self, DataTarget};
use super::{EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic, Spanned};
use crate::element::ElementType;
use crate::expr::Program;
use crate::scenario::Values;
use crate::spec::{Data, Formula};

pub fn values(data: &Spanned<Data>, target: &DataTarget, scope: &EntryScope) -> Result<Values> {
    let element = target.element;
    let constants = match &data.value {
        // A formula with no constant value uses `i` or a buffer, or has an error that recurs below.
        Data::Formula(formula) if formula.value(scope).is_err() => {
            return Program::expected(&formula.expr(scope)?, scope, element).map(Values::Computed);
        }
        Data::Formula(formula) => std::slice::from_ref(formula),
        Data::Array(entries) => entries,
        Data::File { .. } => &[],
        _ => return data::values(data, target, scope),
    };
    let values = data::values(data, target, scope)?;
    let mut names_nan = false;
    for constant in constants {
        names_nan |= match constant {
            Formula::Written(field) => field.get(scope)?.check_expected(scope, element)?,
            Formula::Literal(value, span) => {
                element.require_fit(value, span)?;
                value.has_nan()
            }
        };
    }
    if !names_nan && is_all_nan(&values, element) {
        let message = "this is NaN for every element, but the spec never wrote `nan`";
        let help = "mend the expected values, or write `nan` if that is the right result";
        return Err(Diagnostic::error(Code::PlanChecksNothing, message).at(&data.span).help(help));
    }
    Ok(values)
}

fn is_all_nan(values: &Values, element: ElementType) -> bool {
    let is_nan = |bits| element.to_f64(bits).is_nan();
    match values {
        Values::Constant(bits) => is_nan(*bits),
        Values::Listed { bytes, .. } => element.each_in(bytes).all(is_nan),
        Values::Random(_) | Values::Computed(_) => false,
    }
}
