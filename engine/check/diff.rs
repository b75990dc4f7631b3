//! Compares many elements in parallel, and keeps enough to explain a mismatch in constant space.

use rayon::prelude::*;

use super::compare::Rule;
use super::reader::GRAIN;
use super::strength::Strength;
use crate::element::word;

/// The most mismatches that a message lists.
pub const SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub struct Mismatch {
    pub index: usize,
    pub expected: u64,
    pub actual: u64,
    pub is_poison: bool,
}

/// The differences between expected and actual elements.
#[derive(Default)]
pub struct Diff {
    pub compared: usize,
    /// The number of mismatches. `never_written` of them hold poison, the fill of unwritten memory.
    pub count: usize,
    pub never_written: usize,
    pub first: Vec<Mismatch>,
    pub largest: Option<(f64, Mismatch)>,
    pub strength: Strength,
    /// Whether an integer that matched has poison's bits, and so may match without being written.
    pub matches_poison: bool,
    /// Euclidean norms over the finite elements, kept only for `rel_rms`.
    error_norm: f64,
    expected_norm: f64,
}

/// Whether the element at an index, with these bits, is poison.
pub type IsPoison<'a> = &'a (dyn Fn(usize, u64) -> bool + Sync);

impl Diff {
    /// Compares the elements from the index `first` on, which must follow all those added so far.
    pub fn add(
        &mut self,
        rule: Rule,
        is_poison: IsPoison,
        first: usize,
        expected: &[u8],
        actual: &[u8],
    ) {
        self.strength.add(rule, expected);
        let size = rule.element.size();
        let scan = match size {
            1 => Self::scan::<1>,
            2 => Self::scan::<2>,
            4 => Self::scan::<4>,
            _ => Self::scan::<8>,
        };
        let parts = expected.par_chunks(GRAIN * size).zip(actual.par_chunks(GRAIN * size));
        let parts: Vec<Self> = (parts.enumerate())
            .map(|(part, (wanted, found))| {
                scan(rule, is_poison, first + part * GRAIN, wanted, found)
            })
            .collect();
        parts.into_iter().for_each(|part| self.append(part));
    }

    fn scan<const SIZE: usize>(
        rule: Rule,
        is_poison: IsPoison,
        first: usize,
        expected: &[u8],
        actual: &[u8],
    ) -> Self {
        // A mismatch that holds poison sets this flag too. That is harmless: the check then fails.
        let matches_poison = holds_any::<SIZE>(actual, rule.poison);
        let mut diff = Self { compared: actual.len() / SIZE, matches_poison, ..Self::default() };
        if rule.tolerance.rel_rms.is_none() && expected == actual && !matches_poison {
            return diff;
        }
        let pairs = expected.as_chunks::<SIZE>().0.iter().zip(actual.as_chunks::<SIZE>().0);
        for (index, (expected, actual)) in (first..).zip(pairs) {
            let (expected, actual) = (word(expected), word(actual));
            if !rule.matches(expected, actual) {
                let is_poison = is_poison(index, actual);
                diff.note(Mismatch { index, expected, actual, is_poison }, rule);
            }
            if rule.tolerance.rel_rms.is_some() && rule.element.to_f64(expected).is_finite() {
                // `hypot`, since a sum of squares could overflow or vanish, and then pass anything.
                diff.error_norm = diff.error_norm.hypot(rule.error(expected, actual));
                diff.expected_norm = diff.expected_norm.hypot(rule.element.to_f64(expected));
            }
        }
        diff
    }

    fn note(&mut self, mismatch: Mismatch, rule: Rule) {
        self.count += 1;
        if self.first.len() < SHOWN {
            self.first.push(mismatch);
        }
        match mismatch.is_poison {
            true => self.never_written += 1,
            false => self.keep_larger(rule.error(mismatch.expected, mismatch.actual), mismatch),
        }
    }

    fn keep_larger(&mut self, error: f64, mismatch: Mismatch) {
        if error > self.largest.map_or(0.0, |(largest, _)| largest) {
            self.largest = Some((error, mismatch));
        }
    }

    pub fn append(&mut self, later: Self) {
        self.strength.append(later.strength);
        self.matches_poison |= later.matches_poison;
        self.compared += later.compared;
        self.count += later.count;
        self.never_written += later.never_written;
        self.first.extend(later.first.into_iter().take(SHOWN - self.first.len()));
        if let Some((error, mismatch)) = later.largest {
            self.keep_larger(error, mismatch);
        }
        self.error_norm = self.error_norm.hypot(later.error_norm);
        self.expected_norm = self.expected_norm.hypot(later.expected_norm);
    }

    /// The root mean square of the errors, divided by that of the expected values.
    pub fn rel_rms(&self) -> f64 {
        let expected = self.expected_norm.min(f64::MAX);
        if self.error_norm == 0.0 { 0.0 } else { self.error_norm / expected }
    }
}

fn holds_any<const SIZE: usize>(bytes: &[u8], words: &[u64]) -> bool {
    let mut words = words.iter().filter_map(|word| word.to_le_bytes().first_chunk().copied());
    let (elements, _) = bytes.as_chunks::<SIZE>();
    // With no early exit, the inner loop is vectorised.
    words.any(|word| elements.iter().fold(false, |found, element| found | (*element == word)))
}
