//! Evaluates the values that a step's `for` loops over.

use super::{EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic};
use crate::expr::{Expr, Reference, Sequence, Value};
use crate::spec::{Loop, Step, integer_of};

/// The names that the expressions in the step's `for` and `repeat` refer to.
pub fn references(step: &Step, scope: &EntryScope) -> Vec<Reference> {
    let mut references: Vec<Reference> =
        step.repeat.iter().flat_map(|count| count.references(scope)).collect();
    for entry in step.loops.values() {
        let field = match &entry.value {
            Loop::Written(field) => field,
            Loop::Listed(entries) => {
                references.extend(entries.iter().flat_map(|entry| entry.substitutions()));
                continue;
            }
        };
        references.extend(field.substitutions());
        match field.get(scope).as_deref() {
            Ok(Sequence::Range(start, end)) => {
                references.extend([start, end].into_iter().flat_map(Expr::references));
            }
            Ok(Sequence::Array(array)) => references.extend(array.references()),
            Err(_) => {}
        }
    }
    references
}

/// The loop's values. A reversed range is logged as a likely mistake, unless the step is left out.
pub fn sequence(
    written: &Loop,
    scope: &EntryScope,
    is_left_out: impl FnOnce() -> bool,
) -> Result<Box<dyn Iterator<Item = Value>>> {
    let field = match written {
        Loop::Written(field) => field,
        Loop::Listed(entries) => {
            let values: Result<Vec<_>, _> =
                entries.iter().map(|entry| entry.value(scope)).collect();
            return Ok(Box::new(values?.into_iter()));
        }
    };
    let bound = |bound: &Expr| integer_of(&bound.eval(scope)?, bound.span());
    match &*field.get(scope)? {
        Sequence::Range(start, end) => {
            let (start, end) = (bound(start)?, bound(end)?);
            if start <= end || !is_left_out() {
                let (_, uses) = scope.context().facts.ranges.entry(&field.span, "for");
                uses.note(start, end, false, &field.span);
            }
            let value = |index| i64::try_from(index).map_or(Value::Uint(index as u64), Value::Int);
            Ok(Box::new((start..end).map(value)))
        }
        Sequence::Array(array) => match array.eval(scope)? {
            Value::Array(values) => {
                Ok(Box::new((0..values.len()).map(move |at| values[at].clone())))
            }
            other => {
                let message = format!("cannot loop over {}", other.kind());
                let help = "write a range such as \"0..8\", or an array";
                Err(Diagnostic::error(Code::SpecValue, message).at(&field.span).help(help))
            }
        },
    }
}
