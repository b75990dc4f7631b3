//! The resolved values of an `init` or an `equals`, and the generator of random ones.

use super::Buffer;
use crate::element::ElementType;
use crate::expr::{Input, Program};

/// A value for each element of a buffer, as bits of the buffer's type.
/// `Listed` holds little-endian elements, of which the first has the index `first`.
#[derive(Debug)]
pub enum Values {
    Constant(u64),
    Listed { first: usize, bytes: Vec<u8> },
    Random(Random),
    Computed(Program),
}

impl Values {
    pub fn program(&self) -> Option<&Program> {
        if let Self::Computed(program) = self { Some(program) } else { None }
    }

    /// Whether the spec wrote `nan` in these values, or in an `init` that they are computed from.
    pub fn mentions_nan(&self, element: ElementType, buffers: &[Buffer]) -> bool {
        let is_nan = |bits| element.to_f64(bits).is_nan();
        let starts_with_nan = |input: &Input| {
            let Buffer { init, element, .. } = &buffers[input.buffer];
            init.as_ref().is_some_and(|init| init.mentions_nan(*element, buffers))
        };
        match self {
            _ if !element.is_float() => false,
            Self::Constant(bits) => is_nan(*bits),
            Self::Listed { bytes, .. } => element.each_in(bytes).any(is_nan),
            Self::Random(_) => false,
            Self::Computed(program) => {
                program.mentions_nan() || program.inputs().iter().any(starts_with_nan)
            }
        }
    }

    pub fn inputs(&self) -> &[Input] {
        self.program().map_or(&[], Program::inputs)
    }
}

/// Uniform values that depend only on the seed and the index. Users' expectations and snapshots
/// depend on these numbers, so they must never change.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    pub seed: u64,
    pub element: ElementType,
    pub bounds: Bounds,
}

/// The range of random values. `fallback` is the bits of some float that is within it.
#[derive(Clone, Copy, Debug)]
pub enum Bounds {
    Integers { low: i128, count: u128 },
    Floats { low: f64, high: f64, fallback: u64 },
}

/// How many times to draw a float before using the fallback, if rounding leaves the bounds.
const DRAWS: u64 = 64;

/// The output function of SplitMix64.
pub fn mix(state: u64) -> u64 {
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

fn draw(seed: u64, index: u64) -> u64 {
    mix(seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

impl Random {
    /// Integers in `low..high`. `None` if that range is empty, or does not fit the type.
    pub fn integers(element: ElementType, low: i128, high: i128, seed: u64) -> Option<Self> {
        let range = element.integer_range()?;
        let bounds = Bounds::Integers { low, count: (high - low).unsigned_abs() };
        let fits = low < high && range.contains(&low) && range.contains(&(high - 1));
        fits.then_some(Self { seed: mix(seed), element, bounds })
    }

    /// Floats in `low..high`. `None` if a bound is not finite in the type, or no value is in range.
    pub fn floats(element: ElementType, low: f64, high: f64, seed: u64) -> Option<Self> {
        let is_finite = |bound: f64| element.to_f64(element.float_near(bound)).is_finite();
        let fallback = [low, low.midpoint(high)]
            .into_iter()
            .find_map(|value| rounded_within(element, value, low, high))?;
        let bounds = Bounds::Floats { low, high, fallback };
        (is_finite(low) && is_finite(high)).then_some(Self { seed: mix(seed), element, bounds })
    }

    /// The bits of element `index`. For a narrow integer, the upper bytes are not cleared.
    pub fn at(&self, index: usize) -> u64 {
        let word = draw(self.seed, index as u64);
        match self.bounds {
            Bounds::Integers { low, count } => {
                (low + ((u128::from(word) * count) >> 64).cast_signed()) as u64
            }
            Bounds::Floats { low, high, fallback } => (0..DRAWS)
                .find_map(|attempt| {
                    let word = if attempt == 0 { word } else { draw(word, attempt) };
                    let unit = (word >> 11) as f64 / (1u64 << 53) as f64;
                    rounded_within(self.element, low * (1.0 - unit) + high * unit, low, high)
                })
                .unwrap_or(fallback),
        }
    }
}

fn rounded_within(element: ElementType, value: f64, low: f64, high: f64) -> Option<u64> {
    let bits = element.float_near(value);
    (low..high).contains(&element.to_f64(bits)).then_some(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_is_splitmix64() {
        // SplitMix64's published first outputs from a state of zero.
        let first = [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4, 0x06c4_5d18_8009_454f];
        assert_eq!([0, 1, 2].map(|index| draw(0, index)), first);
    }

    #[test]
    fn the_values_of_a_seed_never_change() {
        let integers = Random::integers(ElementType::I32, -500, 500, 0).unwrap();
        assert_eq!([0, 1, 2].map(|index| integers.at(index) as i32), [383, -69, -474]);
        let floats = Random::floats(ElementType::F32, 0.0, 1.0, 0).unwrap();
        assert_eq!(f32::from_bits(floats.at(0) as u32), 0.883_310_8);
    }

    #[test]
    fn the_upper_bound_is_excluded_even_after_rounding() {
        for element in [ElementType::F16, ElementType::Bf16] {
            let random = Random::floats(element, 0.1, 1.0, 3).unwrap();
            assert!((0..50_000).all(|at| (0.1..1.0).contains(&element.to_f64(random.at(at)))));
        }
    }

    #[test]
    fn bounds_must_fit_the_type() {
        assert!(Random::integers(ElementType::U8, 0, 256, 1).is_some());
        assert!(Random::integers(ElementType::U8, 0, 257, 1).is_none());
        assert!(Random::integers(ElementType::I32, 5, 5, 1).is_none());
        assert!(Random::floats(ElementType::F16, 0.0, 1e9, 1).is_none());
        assert!(Random::floats(ElementType::F32, 1.0, f64::NAN, 1).is_none());
    }
}
