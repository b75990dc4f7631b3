//! Converts between an expression's [`Value`] and the bits of one element of a buffer.

use super::evaluator::{self, Column};
use super::{Result, Value};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::element::ElementType;

/// Why a value cannot be stored as an element.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ConversionError {
    #[error("`{element}` cannot hold {value} exactly")]
    Inexact { value: Value, element: ElementType },
    #[error("{value} would become infinite as `{element}`")]
    Overflow { value: Value, element: ElementType },
    #[error("`{element}` cannot hold {kind}")]
    NotANumber { kind: &'static str, element: ElementType },
}

impl ElementType {
    /// The bits of `value` as an element, in the low bytes. Integers wrap.
    pub fn encode(self, value: &Value) -> Result<u64, ConversionError> {
        let column = Column::of(value)
            .ok_or(ConversionError::NotANumber { kind: value.kind(), element: self })?;
        let mut bytes = [0; 8];
        evaluator::store(column, self, &mut bytes[..self.size()])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// The value of the element whose bits are the low bytes of `bits`.
    pub fn decode(self, bits: u64) -> Value {
        evaluator::decode(bits, self).value(0)
    }

    /// Refuses `value`, an expected result, if it is an integer that [`Self::encode`] would wrap.
    pub fn require_fit(self, value: &Value, span: &Span) -> Result<()> {
        match (value.as_integer(), self.integer_range()) {
            (Some(whole), Some(range)) if !range.contains(&whole) => {
                Err(self.too_narrow(value, span))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn too_narrow(self, value: &Value, span: &Span) -> Diagnostic {
        let message = format!("the expected value {value} does not fit `{self}`");
        let help = format!("use a wider type; if wrapping is meant, cast it: `{self}(...)`");
        Diagnostic::error(Code::ExprOverflow, message).at(span).help(help)
    }
}
