//! The types that a buffer's elements and a kernel's scalar parameters have.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Span};
use crate::expr::{Column, Value, machine};

/// A scalar type as it lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ElementType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Every accepted name; a type's first is the one it is shown by. The C names are those of LP64.
const NAMES: &[(&str, ElementType)] = {
    use ElementType::*;
    &[
        ("i8", I8),
        ("i16", I16),
        ("i32", I32),
        ("i64", I64),
        ("u8", U8),
        ("u16", U16),
        ("u32", U32),
        ("u64", U64),
        ("f16", F16),
        ("bf16", Bf16),
        ("f32", F32),
        ("f64", F64),
        ("bool", Bool),
        ("float", F32),
        ("double", F64),
        ("half", F16),
        ("__half", F16),
        ("_Float16", F16),
        ("bfloat16", Bf16),
        ("__hip_bfloat16", Bf16),
        ("__nv_bfloat16", Bf16),
        ("char", I8),
        ("signed char", I8),
        ("unsigned char", U8),
        ("short", I16),
        ("unsigned short", U16),
        ("int", I32),
        ("unsigned", U32),
        ("unsigned int", U32),
        ("long", I64),
        ("unsigned long", U64),
        ("long long", I64),
        ("unsigned long long", U64),
        ("size_t", U64),
        ("ptrdiff_t", I64),
        ("intptr_t", I64),
        ("uintptr_t", U64),
        ("int8_t", I8),
        ("int16_t", I16),
        ("int32_t", I32),
        ("int64_t", I64),
        ("uint8_t", U8),
        ("uint16_t", U16),
        ("uint32_t", U32),
        ("uint64_t", U64),
    ]
};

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
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| *known == name).map(|(_, element)| *element)
    }

    /// All that [`Self::from_name`] accepts.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().map(|(name, _)| *name)
    }

    /// Its size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The bits of each of the little-endian elements in `bytes`.
    pub fn each_in(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks(self.size()).map(word)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The bits of `value` as an element, in the low bytes. Integers wrap.
    pub fn encode(self, value: &Value) -> Result<u64, ConversionError> {
        let column = Column::of(value)
            .ok_or(ConversionError::NotANumber { kind: value.kind(), element: self })?;
        let mut bytes = [0; 8];
        machine::store(column, self, &mut bytes[..self.size()])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Refuses an expected integer that [`Self::encode`] would wrap.
    pub fn require_fit(self, value: &Value, span: &Span) -> Result<(), Diagnostic> {
        match (value.as_integer(), self.integer_range()) {
            (Some(whole), Some(range)) if !range.contains(&whole) => Err(self.misfit(value, span)),
            _ => Ok(()),
        }
    }

    pub fn misfit(self, value: &Value, span: &Span) -> Diagnostic {
        let message = format!("the expected value {value} does not fit `{self}`");
        let help = format!("use a wider type; if wrapping is meant, cast it: `{self}(...)`");
        Diagnostic::error(Code::ExprOverflow, message).at(span).help(help)
    }

    /// The value of the element whose bits are the low bytes of `bits`.
    pub fn decode(self, bits: u64) -> Value {
        machine::decode(bits, self).value(0)
    }

    /// The type that expressions compute it in.
    pub fn widened(self) -> Self {
        match self {
            Self::Bool | Self::U64 | Self::F64 => self,
            Self::F16 | Self::Bf16 | Self::F32 => Self::F32,
            _ => Self::I64,
        }
    }

    /// The type of arithmetic on the two, by C's usual conversions.
    pub fn common(self, other: Self) -> Self {
        let both = [self.widened(), other.widened()];
        [Self::F64, Self::F32, Self::U64]
            .into_iter()
            .find(|t| both.contains(t))
            .unwrap_or(Self::I64)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES.iter().find(|(_, element)| element == self).map_or("", |(name, _)| name))
    }
}

/// The bits of one little-endian element.
pub fn word(element: &[u8]) -> u64 {
    element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}
