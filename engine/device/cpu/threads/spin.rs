//! Detects a thread that is spinning, by its polls of memory finding the same values again.

use std::mem;
use std::time::{Duration, Instant};

/// The most polls between two sightings of a digest. The kept digest is replaced every 509 polls,
/// a prime, so that in a loop with several polls it does not always come from the same one.
const LONGEST_CYCLE: u32 = 508;
const REPEATS_OF_A_SPIN: u32 = 2;

/// Keeps one poll's digest (a hash of its address and value) and waits for it to recur. Each time
/// that it does not, a new digest is kept for twice as long, as in Brent's cycle detection.
#[derive(Clone, Default)]
pub struct SpinDetector {
    kept: u64,
    /// The polls since `kept` was last seen, and how many are allowed before it is replaced.
    age: u32,
    life: u32,
    repeats: u32,
    spinning_since: Option<Instant>,
    has_polled: bool,
}

impl SpinDetector {
    /// Notes a poll, by the digest of its address and value. Returns whether the thread spins.
    pub fn poll(&mut self, digest: u64) -> bool {
        self.has_polled = true;
        if digest == self.kept {
            (self.life, self.age) = ((self.age * 2 + 1).min(LONGEST_CYCLE), 0);
            self.repeats = self.repeats.saturating_add(1);
            if self.repeats == REPEATS_OF_A_SPIN {
                self.spinning_since = Some(Instant::now());
            }
        } else if self.age < self.life {
            self.age += 1;
        } else {
            let life = (self.life * 2 + 2).min(LONGEST_CYCLE);
            *self = Self { kept: digest, life, has_polled: true, ..Self::default() };
        }
        self.spinning_since.is_some()
    }

    /// Ends an iteration of a loop. Returns how long the thread has spun, if it polled in this one.
    pub fn end_iteration(&mut self) -> Option<Duration> {
        let has_polled = mem::take(&mut self.has_polled);
        self.spinning_since.filter(|_| has_polled).map(|since| since.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spins(digests: impl Iterator<Item = u64>) -> bool {
        let mut watch = SpinDetector::default();
        digests.take(5000).for_each(|digest| _ = watch.poll(digest));
        watch.end_iteration().is_some()
    }

    #[test]
    fn only_finding_the_same_again_is_a_spin() {
        assert!(spins((1..=1).cycle()) && spins((1..=64).cycle()));
        // This loop polls a flag that stays the same, and a count that changes.
        assert!(spins((2..).flat_map(|count| [count, 1])));
        assert!(!spins(1..));
        assert!(!spins((1..=1).cycle().take(100).chain(2..)));
    }
}
