//! The rule by which one element matches its expected value, with or without a tolerance.

use crate::element::ElementType;
use crate::scenario::Tolerance;

#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub element: ElementType,
    pub tolerance: Tolerance,
    /// Poison: the bit patterns that unwritten elements hold. No tolerance lets one of them match.
    pub poison: &'a [u64],
}

impl Rule<'_> {
    /// Whether `actual` is acceptable. `rel_rms` is judged over the whole buffer, and not here.
    pub fn matches(&self, expected: u64, actual: u64) -> bool {
        if expected == actual {
            // An expected integer may equal poison by chance. It matches here, and a rerun with
            // other bits in unwritten memory shows whether it was really written.
            return !self.element.is_float() || !self.poison.contains(&actual);
        }
        if self.poison.contains(&actual) {
            return false;
        }
        let (wanted, found) = (self.element.to_f64(expected), self.element.to_f64(actual));
        if !wanted.is_finite() || !found.is_finite() {
            return wanted.is_nan() && found.is_nan();
        }
        let Tolerance { abs, rel, ulp, .. } = self.tolerance;
        let bound = abs.unwrap_or(0.0) + rel.unwrap_or(0.0) * wanted.abs();
        let is_near = || match self.element.is_float() {
            true => (found - wanted).abs() <= bound,
            false => self.distance(expected, actual) <= bound as u128,
        };
        self.tolerance != Tolerance::default()
            && (abs.is_none() && rel.is_none() || is_near())
            && ulp.is_none_or(|most| self.distance(expected, actual) <= most.into())
    }

    /// The absolute difference, which is NaN if either element is.
    pub fn error(&self, expected: u64, actual: u64) -> f64 {
        match self.element.is_float() {
            true => (self.element.to_f64(actual) - self.element.to_f64(expected)).abs(),
            false => self.distance(expected, actual) as f64,
        }
    }

    /// How many values of the type lie from one to the other: ulps, for floats.
    pub fn distance(&self, expected: u64, actual: u64) -> u128 {
        self.rank(expected).abs_diff(self.rank(actual))
    }

    /// The element's position among the type's values in order. 0.0 and -0.0 share a position.
    fn rank(&self, bits: u64) -> i128 {
        let sign = 1 << (8 * self.element.size() - 1);
        match self.element.is_float() {
            true if bits & sign != 0 => -i128::from(bits ^ sign),
            _ => self.element.to_integer(bits),
        }
    }

    /// Sorts by value, with every NaN last.
    pub fn sort_key(&self, bits: u64) -> (bool, i128, u64) {
        (self.element.to_f64(bits).is_nan(), self.rank(bits), bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POISON: u32 = 0x7ffa_de00;

    fn floats_match(tolerance: Tolerance, expected: f32, actual: f32) -> bool {
        let rule = Rule { element: ElementType::F32, tolerance, poison: &[POISON.into()] };
        rule.matches(expected.to_bits().into(), actual.to_bits().into())
    }

    #[test]
    fn with_no_tolerance_floats_must_be_the_same_number() {
        let exact = Tolerance::default();
        assert!(floats_match(exact, 1.5, 1.5));
        assert!(!floats_match(exact, 1.5, 1.5f32.next_up()));
        assert!(!floats_match(exact, 0.0, -0.0));
        assert!(floats_match(exact, f32::NAN, -f32::NAN));
    }

    #[test]
    fn no_tolerance_excuses_a_nan_an_infinity_or_poison() {
        let loose =
            Tolerance { abs: Some(1e300), rel: Some(1e300), ulp: Some(u64::MAX), rel_rms: None };
        let poison = f32::from_bits(POISON);
        for (expected, actual) in [
            (1.0, f32::NAN),
            (f32::NAN, 1.0),
            (f32::MAX, f32::INFINITY),
            (f32::INFINITY, f32::MAX),
            (f32::INFINITY, f32::NEG_INFINITY),
            (f32::NAN, poison),
            (poison, poison),
        ] {
            assert!(!floats_match(loose, expected, actual), "{expected} and {actual}");
        }
    }

    #[test]
    fn each_tolerance_given_must_hold() {
        let sum = Tolerance { abs: Some(0.5), rel: Some(0.25), ..Tolerance::default() };
        assert!(floats_match(sum, 2.0, 3.0));
        assert!(!floats_match(sum, 2.0, 3.0f32.next_up()));
        let both = Tolerance { ulp: Some(2), ..sum };
        assert!(!floats_match(both, 2.0, 2.5));
        assert!(floats_match(both, f32::from_bits(1), -f32::from_bits(1)));
        assert!(!floats_match(both, f32::from_bits(2), -f32::from_bits(1)));
    }

    #[test]
    fn wide_integers_are_compared_exactly() {
        let tolerance = Tolerance { abs: Some(1.0), ..Tolerance::default() };
        let rule = |element| Rule { element, tolerance, poison: &[] };
        assert!(rule(ElementType::U64).matches(u64::MAX, u64::MAX - 1));
        assert!(!rule(ElementType::U64).matches(u64::MAX, u64::MAX - 2));
        assert!(!rule(ElementType::U64).matches(u64::MAX, 0));
        assert!(rule(ElementType::I8).matches(0xff, 0));
    }
}
