//! Remembers what a plain write has superseded. Two unordered writes of one value are no race, but
//! the second still races with a read, or a write of another value, that came before the first.

use std::ops::Range;

use super::stamp::Stamp;

/// An access to up to four bytes that a later write has pushed out of their shadow.
#[derive(Clone, Copy, Default)]
pub struct Superseded {
    pub stamp: Stamp,
    /// What it wrote, by offset within a word.
    value: Option<[u8; 4]>,
}

impl Superseded {
    /// Any access but a plain write.
    pub fn other(stamp: Stamp) -> Self {
        Self { stamp, value: None }
    }

    /// Adds a plain `write` to `bytes`, whose value `peek` still finds there.
    pub fn add_write(&mut self, write: Stamp, mut bytes: Range<usize>, peek: impl Fn(usize) -> u8) {
        let moment = |stamp: Stamp| (stamp.block, stamp.time, stamp.thread());
        if moment(self.stamp) != moment(write) {
            let mut value = [0; 4];
            bytes.for_each(|at| value[at % 4] = peek(at));
            *self = Self { stamp: write, value: Some(value) };
        } else if bytes.any(|at| self.byte(at) != Some(peek(at))) {
            // The thread wrote two values with no synchronisation between, so one always differs.
            self.value = None;
        }
    }

    /// What it wrote at `offset`. `None` if it conflicts with a write of any value.
    pub fn byte(&self, offset: usize) -> Option<u8> {
        self.value.map(|value| value[offset % 4])
    }
}
