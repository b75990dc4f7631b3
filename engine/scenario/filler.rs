//! The values that memory holds where nothing has written it.

use serde::{Deserialize, Serialize};

use crate::element::ElementType;

/// What unwritten memory holds. Every case runs with poison, a recognisable pattern. A case that
/// may read unwritten memory is run again with each of the other fillers.
///
/// No single value shows every such read: a kernel that takes a minimum ignores a high value, a
/// maximum ignores a low one, a sum ignores zero, and a test for zero treats all the rest alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Filler {
    #[default]
    Poison,
    Zeros,
    #[strum(to_string = "low values")]
    Low,
    #[strum(to_string = "high values")]
    High,
}

impl Filler {
    /// The fillers of the reruns, in the order in which they are tried.
    pub const OTHERS: [Self; 3] = [Self::Zeros, Self::Low, Self::High];

    pub fn is_last(self) -> bool {
        Self::OTHERS.last() == Some(&self)
    }

    /// The four bytes that repeat through a buffer. `None` for poison, which differs by buffer.
    pub fn pattern(self, element: ElementType) -> Option<[u8; 4]> {
        let [low, high] = element.extremes();
        let word = match self {
            Self::Poison => return None,
            Self::Zeros => 0,
            Self::Low => low,
            Self::High => high,
        };
        Some(word.to_le_bytes())
    }

    /// The byte for memory with no declared type: shared memory, the heap and locals. At any width,
    /// `Low`'s reads as a negative integer or a hugely negative float, and `High`'s as positive.
    pub fn byte(self) -> u8 {
        match self {
            Self::Poison => crate::device::POISON_BYTE,
            Self::Zeros => 0,
            Self::Low => 0xfb,
            Self::High => 0x7b,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn low_and_high_floats_are_finite_and_far_from_zero() {
        for element in ElementType::ALL.iter().copied().filter(|it| it.is_float()) {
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
