//! The values that memory holds where nothing has written it.

use serde::{Deserialize, Serialize};

use crate::element::ElementType;

/// Every case runs with poison. If it may read unwritten memory, it runs with the others too.
///
/// No single value shows every such read: a minimum hides a high value, a maximum hides a low one,
/// a sum hides zero, and a test for zero hides all the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filler {
    #[default]
    Poison,
    Zeros,
    Low,
    High,
}

impl Filler {
    /// The fillers of the reruns, in the order in which they are tried.
    pub const OTHERS: [Self; 3] = [Self::Zeros, Self::Low, Self::High];

    pub fn is_last(self) -> bool {
        Self::OTHERS.last() == Some(&self)
    }

    /// The four bytes that repeat through a buffer. `None` for poison, which differs by buffer.
    ///
    /// Floats stay finite, so that a kernel may still multiply its padding by zero. The low value
    /// of an unsigned integer is that of the signed one, since zero has its own run.
    pub fn pattern(self, element: ElementType) -> Option<[u8; 4]> {
        use ElementType::*;
        let (low, high): (u32, u32) = match element {
            Bool => (0, 0x0101_0101),
            I8 => (0x8080_8080, 0x7f7f_7f7f),
            U8 => (0x8080_8080, u32::MAX),
            I16 => (0x8000_8000, 0x7fff_7fff),
            U16 => (0x8000_8000, u32::MAX),
            I32 | I64 => (0x8000_0000, 0x7fff_ffff),
            U32 | U64 => (0x8000_0000, u32::MAX),
            F16 => (0xfbff_fbff, 0x7bff_7bff),
            Bf16 => (0xff7f_ff7f, 0x7f7f_7f7f),
            F32 => (0xff7f_ffff, 0x7f7f_ffff),
            F64 => (0xffef_ffff, 0x7fef_ffff),
        };
        let word = match self {
            Self::Poison => return None,
            Self::Zeros => 0,
            Self::Low => low,
            Self::High => high,
        };
        Some(word.to_le_bytes())
    }

    /// The byte for memory with no declared type: shared memory, the heap and locals. Repeated, it
    /// is far below or above zero as a float, and has the same sign as an integer, at any width.
    pub fn byte(self) -> u8 {
        match self {
            Self::Poison => crate::device::POISON_BYTE,
            Self::Zeros => 0,
            Self::Low => 0xfb,
            Self::High => 0x7b,
        }
    }
}

impl std::fmt::Display for Filler {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Poison => "poison",
            Self::Zeros => "zeros",
            Self::Low => "low values",
            Self::High => "high values",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn low_and_high_floats_are_finite_and_far_from_zero() {
        for element in [ElementType::F16, ElementType::Bf16, ElementType::F32, ElementType::F64] {
            let value = |word: [u8; 4]| {
                let twice = u64::from(u32::from_le_bytes(word)) * 0x1_0000_0001;
                element.to_f64(twice >> (64 - 8 * element.size()))
            };
            for (filler, sign) in [(Filler::Low, -1.0), (Filler::High, 1.0)] {
                for word in [filler.pattern(element).unwrap(), [filler.byte(); 4]] {
                    assert!((6e4..f64::INFINITY).contains(&(sign * value(word))), "{element}");
                }
            }
        }
    }
}
