//! A bit set of the bytes in a range that have never been written.

use std::ops::Range;

/// While every byte is in the same state, `bits` is empty and `all` says which state that is.
pub struct Unwritten {
    len: usize,
    all: bool,
    bits: Vec<u64>,
}

/// The words of `bits` that a range touches, each with the mask of its bits in the range.
fn words(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64)).map(move |word| {
        let (below, above) =
            (start.saturating_sub(word * 64), (word * 64 + 64).saturating_sub(end));
        (word, u64::MAX << below & u64::MAX >> above)
    })
}

impl Unwritten {
    pub fn none(len: usize) -> Self {
        Self { len, all: false, bits: Vec::new() }
    }

    /// The first unwritten byte in `range`, which is not empty.
    #[inline]
    pub fn first(&self, range: Range<usize>) -> Option<usize> {
        if self.bits.is_empty() {
            return self.all.then_some(range.start);
        }
        words(range).find_map(|(word, mask)| {
            let found = self.bits[word] & mask;
            (found != 0).then(|| word * 64 + found.trailing_zeros() as usize)
        })
    }

    #[inline]
    pub fn set(&mut self, range: Range<usize>, is_unwritten: bool) {
        if range.len() == self.len {
            self.all = is_unwritten;
            return self.bits.clear();
        }
        if self.bits.is_empty() {
            if self.all == is_unwritten {
                return;
            }
            self.bits.resize(self.len.div_ceil(64), if self.all { u64::MAX } else { 0 });
        }
        for (word, mask) in words(range) {
            self.bits[word] =
                if is_unwritten { self.bits[word] | mask } else { self.bits[word] & !mask };
        }
    }

    /// Each unbroken run of unwritten bytes in the range, in order.
    pub fn runs(
        &self,
        Range { mut start, end }: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let first = (start < end).then(|| self.first(start..end))??;
            let is_written = |&at: &usize| self.bits[at / 64] >> (at % 64) & 1 == 0;
            start = if self.bits.is_empty() {
                end
            } else {
                (first..end).find(is_written).unwrap_or(end)
            };
            Some(first..start)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LEN: usize = 200;

    fn range() -> impl Strategy<Value = Range<usize>> {
        let part = (0..LEN, 1..LEN).prop_map(|(start, len)| start..LEN.min(start + len));
        prop_oneof![8 => part, 1 => Just(0..LEN)]
    }

    proptest! {
        #[test]
        fn the_bit_set_agrees_with_a_flag_for_each_byte(
            changes in prop::collection::vec((range(), any::<bool>()), 0..8),
            asked in range(),
        ) {
            let (mut unwritten, mut flags) = (Unwritten::none(LEN), [false; LEN]);
            for (range, flag) in changes {
                unwritten.set(range.clone(), flag);
                flags[range].fill(flag);
            }
            let expected = Vec::from_iter(asked.clone().filter(|&at| flags[at]));
            prop_assert_eq!(unwritten.first(asked.clone()), expected.first().copied());
            prop_assert_eq!(Vec::from_iter(unwritten.runs(asked).flatten()), expected);
        }
    }
}
