//! Elements as plain numbers, for loops that cannot afford a [`Value`](super::Value) for each.

use std::ops::RangeInclusive;

use half::{bf16, f16};

use crate::element::ElementType;

impl ElementType {
    /// `None` for a float.
    pub fn integer_range(self) -> Option<RangeInclusive<i128>> {
        let values = 1i128 << (8 * self.size());
        match self {
            Self::Bool => Some(0..=1),
            _ if self.is_float() => None,
            _ if self.is_signed() => Some(-values / 2..=values / 2 - 1),
            _ => Some(0..=values - 1),
        }
    }

    /// The integer with these bits.
    pub fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        if self.is_signed() {
            ((bits << unused).cast_signed() >> unused).into()
        } else {
            bits.into()
        }
    }

    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.to_integer(bits) as f64,
        }
    }

    /// The bits of a float near `value`. The 16-bit types round through `f32`, which every
    /// processor does alike.
    pub fn float_near(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(value as f32).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}
