//! Measurements of the run that an expectation may use: times and coverage counts.

use crate::diagnostic::Span;
use crate::element::ElementType;

/// One use of `seconds`, `entered` or `hits`.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub quantity: Quantity,
    pub device: usize,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    /// The device time of the steps with this id.
    Seconds(String),
    /// How often the function with this name was entered.
    Entered(String),
    Hits {
        file: String,
        line: u32,
    },
}

impl Quantity {
    /// The type of the measured value, which is passed around as its 64 bits.
    pub fn element(&self) -> ElementType {
        match self {
            Self::Seconds(_) => ElementType::F64,
            Self::Entered(_) | Self::Hits { .. } => ElementType::I64,
        }
    }
}
