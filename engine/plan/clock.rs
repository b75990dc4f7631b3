//! Vector clocks over lanes, each of which is a stream or a submitting thread.
//!
//! They tell in constant time whether one node is already known to precede another, where a
//! transitive reduction of the graph would be quadratic.

use std::rc::Rc;

/// The `count`th node of a lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    pub lane: usize,
    pub count: u32,
}

/// How many nodes of each lane are known to be complete. Copies share until one changes.
#[derive(Clone, Debug, Default)]
pub struct Clock(Rc<Vec<u32>>);

impl Clock {
    pub fn covers(&self, stamp: Stamp) -> bool {
        self.0.get(stamp.lane).copied().unwrap_or(0) >= stamp.count
    }

    pub fn advance(&mut self, stamp: Stamp) {
        if !self.covers(stamp) {
            let counts = Rc::make_mut(&mut self.0);
            counts.resize(counts.len().max(stamp.lane + 1), 0);
            counts[stamp.lane] = stamp.count;
        }
    }

    pub fn join(&mut self, other: &Self) {
        if !Rc::ptr_eq(&self.0, &other.0) {
            other
                .0
                .iter()
                .enumerate()
                .for_each(|(lane, &count)| self.advance(Stamp { lane, count }));
        }
    }
}

/// A node's place, and what is complete before it starts.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub stamp: Stamp,
    /// It may lag on the node's own lane, where the order goes without saying.
    pub clock: Clock,
}

impl Moment {
    /// Whether whatever comes next on this lane follows `other`.
    pub fn follows(&self, other: Stamp) -> bool {
        self.clock.covers(other) || other.lane == self.stamp.lane && other.count <= self.stamp.count
    }

    /// Makes whatever comes next on this lane follow `other`.
    pub fn learn(&mut self, other: &Self) {
        self.clock.join(&other.clock);
        self.clock.advance(other.stamp);
    }
}
