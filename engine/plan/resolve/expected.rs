//! The values of an `equals`, which have stricter rules than those of an `init`.

use super::context::Here;
use super::data::{self, Target};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::expr::{ElementType, Value};
use crate::plan::Values;
use crate::spec::{Data, Formula};

pub fn values(data: &Spanned<Data>, target: &Target, scope: &Here) -> Result<Values, Diagnostic> {
    let values = data::values(data, target, scope)?;
    let formulas = match &data.value {
        Data::Formula(formula) => std::slice::from_ref(formula),
        Data::Array(entries) => entries,
        _ => return Ok(values),
    };
    if is_all_nan(&values, target.element) && !formulas.iter().any(|it| names_nan(it, scope)) {
        let message = "this is NaN for every element, but the spec never wrote `nan`";
        return Err(Diagnostic::error("plan::checks_nothing", message)
            .at(&data.span)
            .help("mend the expression, or write `nan` if that is the right result"));
    }
    Ok(values)
}

/// Computed values are not known yet, so they are judged during the run.
fn is_all_nan(values: &Values, element: ElementType) -> bool {
    let is_nan = |bits| element.to_f64(bits).is_nan();
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    match values {
        Values::Constant(bits) => is_nan(*bits),
        Values::Listed { bytes, .. } => bytes.chunks(element.size()).map(word).all(is_nan),
        Values::Random(_) | Values::Computed(_) => false,
    }
}

fn names_nan(formula: &Formula, scope: &Here) -> bool {
    match formula {
        Formula::Literal(value, _) => Value::has_nan(value),
        Formula::Written(field) => field.get(scope).is_ok_and(|expr| expr.names_nan(scope)),
    }
}
