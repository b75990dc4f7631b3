//! Refuses an `equals` whose expected values could not reveal a wrong result: they are all NaN, or
//! the tolerance is so wide that a buffer of zeros would pass.

use super::compare::Rule;
use crate::diagnostic::{Code, Diagnostic};
use crate::scenario::Tolerance;

/// What the expected values so far can detect: whether any is not NaN, whether any is not zero, and
/// whether any would fail against a zero.
#[derive(Clone, Copy, Default)]
pub struct Strength {
    has_number: bool,
    has_nonzero: bool,
    rejects_zero: bool,
}

impl Strength {
    pub fn add(&mut self, rule: Rule, expected: &[u8]) {
        let words = || rule.element.each_in(expected);
        self.has_number =
            self.has_number || words().any(|bits| !rule.element.to_f64(bits).is_nan());
        if rule.tolerance != Tolerance::default() {
            // Only finite values count: an infinity rejects zero however loose the tolerance is.
            let finite = || words().filter(|&bits| rule.element.to_f64(bits).is_finite());
            self.has_nonzero =
                self.has_nonzero || finite().any(|bits| rule.element.to_f64(bits) != 0.0);
            self.rejects_zero = self.rejects_zero || finite().any(|bits| !rule.matches(bits, 0));
        }
    }

    pub fn append(&mut self, later: Self) {
        self.has_number |= later.has_number;
        self.has_nonzero |= later.has_nonzero;
        self.rejects_zero |= later.rejects_zero;
    }

    /// The error to report if matching these values proves nothing about the buffer `label`.
    pub fn weakness(
        self,
        rule: Rule,
        label: &str,
        mentions_nan: impl FnOnce() -> bool,
    ) -> Option<Diagnostic> {
        if !self.has_number && !mentions_nan() {
            let message = format!("every expected value of `{label}` is NaN, so any NaN matches");
            let help = "check the inputs' range; if NaN is meant, write `nan` in the expectation";
            return Some(Diagnostic::error(Code::ExpectNanReference, message).help(help));
        }
        // A buffer of zeros has a relative RMS error of 1, so any lower `rel_rms` rejects it.
        let rejects_zeros = self.rejects_zero || rule.tolerance.rel_rms.is_some_and(|it| it < 1.0);
        (self.has_nonzero && !rejects_zeros).then(|| {
            let message =
                format!("the tolerance is so wide that all zeros in `{label}` would pass");
            let help = "narrow it, or use `rel`; if the result is meant to be zero, expect 0";
            Diagnostic::error(Code::ExpectLooseTolerance, message).help(help)
        })
    }
}
