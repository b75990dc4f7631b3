//! Feeds damaged input to the readers of users' files. `docs/internals/fuzzing.md` has the method.
//!
//! Each reader has a `fuzz_` test beside it. `cargo test` gives it a fixed set of damaged seeds,
//! and `tests/fuzz.sh` builds the same test for libFuzzer, which is guided by coverage.

mod allocations;
#[cfg(fuzzing)]
mod libfuzzer;
mod preprocessor;

pub use allocations::peak;

/// A reader, and what a fuzzer needs to know about its format.
pub struct FuzzTarget<R> {
    /// Valid inputs to start from.
    pub seeds: Vec<Vec<u8>>,
    /// The dictionary of texts to insert: the format's keywords, symbols and extreme values.
    pub words: Vec<&'static str>,
    /// How many inputs `cargo test` tries.
    #[cfg_attr(fuzzing, expect(dead_code))]
    pub inputs: u32,
    /// The most bytes that reading one input may hold.
    pub memory: usize,
    /// Reads one input, or says why it is refused.
    pub read: R,
}

impl<R: Fn(&[u8]) -> Result<(), String>> FuzzTarget<R> {
    /// Whether the reader accepts `input`. A panic or too much memory fails the test.
    fn accepts(&self, input: &[u8]) -> bool {
        let (answer, held) = peak(|| (self.read)(input));
        assert!(held <= self.memory, "the reader held {held} bytes of {}", self.memory);
        answer.is_ok()
    }

    /// Tries the same inputs on each run: seeds in which a word replaces a few bytes.
    #[cfg(not(fuzzing))]
    pub fn fuzz(self) {
        use proptest::prelude::any;
        use proptest::sample::{Index, select};
        use proptest::test_runner::{Config, RngSeed, TestRunner};

        let (cases, rng_seed) = (self.inputs, RngSeed::Fixed(0));
        let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
        let edits = (any::<[Index; 2]>(), 0..4_usize, select(self.words.clone()));
        let accepted = std::cell::Cell::new(0);
        let outcome = TestRunner::new(config).run(&edits, |([seed, place], removed, word)| {
            let mut input = seed.get(&self.seeds).clone();
            let start = place.index(input.len() + 1);
            input.splice(start..input.len().min(start + removed), word.bytes());
            accepted.set(accepted.get() + u32::from(self.accepts(&input)));
            Ok(())
        });
        outcome.unwrap();
        assert!(accepted.get() > cases / 50, "only {accepted:?} inputs get through the reader");
    }
}

#[test]
#[should_panic = "the reader held 1048576 bytes"]
fn a_reader_that_holds_too_much_fails_its_test() {
    let read = |input: &[u8]| {
        std::hint::black_box(vec![0_u8; usize::from(input.starts_with(b"big")) << 20]);
        Ok(())
    };
    let (seeds, words) = (vec![b"a b".to_vec()], vec!["big"]);
    FuzzTarget { seeds, words, inputs: 300, memory: 500_000, read }.fuzz();
}
