//! The shadow of a range of memory: the recent accesses to each of its bytes.
//!
//! A byte keeps its last plain write, and the two other accesses that are likeliest to race with
//! what comes next. Each of the three is in a plane: an array that is made on first use, with a
//! stamp (the record of one access) for every four bytes, until a narrower access splits them.

use std::ops::Range;

use super::stamp::{Kind, Stamp};
use super::superseded::Superseded;
use super::unwritten::Unwritten;

const WRITES: usize = 0;

/// Who made an earlier access, seen from the running thread. Fences and warp syncs are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    /// There is no access, or it can race with no thread that is still running.
    Gone,
    /// The access is this thread's own, or came before a barrier.
    Behind,
    Warp,
    Block,
    Beyond,
}

/// The order of accesses, as the running thread sees it.
pub trait Order {
    fn distance(&self, earlier: Stamp) -> Distance;

    /// Whether `earlier` happens before `new`. Asked only if they conflict, and it is not `Behind`.
    fn is_ordered(&self, earlier: Stamp, new: Stamp) -> bool;
}

/// An earlier access that races with a new one, and the first byte that they share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conflict {
    pub offset: usize,
    pub earlier: Stamp,
}

pub struct Shadow {
    pub unwritten: Unwritten,
    len: usize,
    /// Each stamp covers `1 << grain` bytes.
    grain: u32,
    planes: [Vec<Stamp>; 3],
    /// Like a plane, for what each last write has superseded.
    superseded: Vec<Superseded>,
}

impl Shadow {
    /// A shadow of bytes that have been written, and that no kernel has touched.
    pub fn new(len: usize) -> Self {
        let (planes, superseded) = Default::default();
        Self { unwritten: Unwritten::none(len), len, grain: 2, planes, superseded }
    }

    /// For the bytes of `range`, the superseded accesses that the write `new` is not ordered after.
    #[cold]
    pub fn superseded_before(
        &self,
        range: Range<usize>,
        new: Stamp,
        order: &impl Order,
    ) -> impl Iterator<Item = (usize, Superseded)> {
        let all = range.filter_map(|at| Some((at, *self.superseded.get(at >> self.grain)?)));
        all.filter(move |(_, it)| {
            order.distance(it.stamp) > Distance::Behind && !order.is_ordered(it.stamp, new)
        })
    }

    /// Records an access to `range`, which is not empty. Returns an access that it races with.
    /// `peek` reads the byte at an offset.
    #[inline]
    pub fn record(
        &mut self,
        range: Range<usize>,
        new: Stamp,
        order: &impl Order,
        peek: impl Fn(usize) -> u8,
    ) -> Option<Conflict> {
        let grain = (range.start | range.end).trailing_zeros();
        if grain < self.grain {
            self.refine(grain);
        }
        let (kind, mut conflict) = (new.kind(), None::<Conflict>);
        for cell in range.start >> self.grain..range.end >> self.grain {
            let mut priorities = [0; 3];
            for (plane, priority) in self.planes.iter().zip(&mut priorities) {
                let Some(&earlier) = plane.get(cell) else { continue };
                let distance = order.distance(earlier);
                if distance == Distance::Gone {
                    continue;
                }
                *priority = 2 * distance as u8 + u8::from(earlier.kind() != kind);
                // Two writes may store the same value, so any other conflict is preferred.
                let is_preferred = |known: Conflict| {
                    known.earlier.kind() == Kind::Write && earlier.kind() != Kind::Write
                };
                if distance > Distance::Behind
                    && earlier.conflicts_with(new)
                    && conflict.is_none_or(is_preferred)
                    && !order.is_ordered(earlier, new)
                {
                    conflict = Some(Conflict { offset: cell << self.grain, earlier });
                }
            }
            if kind == Kind::Write && priorities != [0; 3] && conflict.is_none() {
                self.supersede(cell, priorities, &peek);
            }
            self.keep(cell, new, priorities);
        }
        conflict
    }

    /// Remembers the latest access to `cell`, which a write is about to push out. A stamp whose
    /// priority is zero is of no access that can still race.
    #[inline]
    fn supersede(&mut self, cell: usize, priorities: [u8; 3], peek: impl Fn(usize) -> u8) {
        self.superseded.resize(self.len.div_ceil(1 << self.grain), Superseded::default());
        let others = (1..3).filter(|&at| priorities[at] > 0).map(|at| self.planes[at][cell]);
        let (slot, bytes) =
            (&mut self.superseded[cell], cell << self.grain..(cell + 1) << self.grain);
        match others.max_by_key(|stamp| stamp.time) {
            Some(other) => *slot = Superseded::other(other),
            None => slot.add_write(self.planes[WRITES][cell], bytes, peek),
        }
    }

    /// Stores `new` in the plane whose stamp has the lowest priority for being kept.
    #[inline]
    fn keep(&mut self, cell: usize, new: Stamp, [_, first, second]: [u8; 3]) {
        const SUPERSEDED: u8 = 2 * Distance::Behind as u8;
        let plane = if new.kind() == Kind::Write {
            let others = self.planes[1..].iter_mut().filter_map(|plane| plane.get_mut(cell));
            others.for_each(|stamp| *stamp = Stamp::default());
            WRITES
        } else if first <= SUPERSEDED || first < second {
            1
        } else {
            2
        };
        let plane = &mut self.planes[plane];
        if plane.is_empty() {
            *plane = vec![Stamp::default(); self.len.div_ceil(1 << self.grain)];
        }
        plane[cell] = new;
    }

    #[cold]
    fn refine(&mut self, grain: u32) {
        let copies = 1 << (self.grain - grain);
        for plane in &mut self.planes {
            *plane = plane.iter().flat_map(|&stamp| std::iter::repeat_n(stamp, copies)).collect();
        }
        self.superseded =
            self.superseded.iter().flat_map(|&it| std::iter::repeat_n(it, copies)).collect();
        self.grain = grain;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thread of a block that never synchronises.
    struct Alone(usize);

    impl Order for Alone {
        fn distance(&self, earlier: Stamp) -> Distance {
            match earlier.block {
                0 => Distance::Gone,
                _ if earlier.thread() == self.0 => Distance::Behind,
                _ => Distance::Block,
            }
        }

        fn is_ordered(&self, _: Stamp, _: Stamp) -> bool {
            false
        }
    }

    /// The byte and the thread that the last access conflicts with.
    fn last_conflict(accesses: &[(usize, Kind, Range<usize>)]) -> Option<(usize, usize)> {
        let mut shadow = Shadow::new(15);
        let clashes = accesses.iter().map(|(thread, kind, range)| {
            shadow.record(
                range.clone(),
                Stamp::new(1, 0, *thread, *kind, 0),
                &Alone(*thread),
                |_| 0,
            )
        });
        let last = Vec::from_iter(clashes).pop()??;
        Some((last.offset, last.earlier.thread()))
    }

    #[test]
    fn accesses_conflict_only_in_a_byte_that_they_share() {
        use Kind::{Read, Write};
        assert_eq!(last_conflict(&[(1, Write, 4..5), (2, Write, 5..6)]), None);
        assert_eq!(last_conflict(&[(1, Write, 4..8), (2, Read, 7..9)]), Some((7, 1)));
        assert_eq!(last_conflict(&[(1, Write, 14..15), (2, Read, 0..15)]), Some((14, 1)));
    }

    #[test]
    fn a_threads_own_access_hides_no_other() {
        use Kind::{AtomicWrite, Read, Write};
        let word = |thread, kind| (thread, kind, 0..4);
        let reads = [word(1, Read), word(2, Read), word(3, Read), word(1, Read), word(1, Write)];
        assert_eq!(last_conflict(&reads), Some((0, 3)));
        let atomics = [word(1, Write), word(1, AtomicWrite), word(2, AtomicWrite)];
        assert_eq!(last_conflict(&atomics), Some((0, 1)));
        assert_eq!(last_conflict(&atomics[1..]), None);
    }
}
