//! Vector clocks over lanes, each of which is a stream or a submitting thread.
//!
//! They tell in constant time whether one node (a step of the plan) is already known to precede
//! another, where a transitive reduction of the plan's graph would be quadratic.

use std::rc::Rc;

/// Identifies a node as the `count`th on its lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    pub lane: usize,
    pub count: u32,
}

/// How many nodes of each lane are known to be complete. Clones share memory until one changes.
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
            for (lane, &count) in other.0.iter().enumerate() {
                self.advance(Stamp { lane, count });
            }
        }
    }
}

/// A node's place on its lane, and the nodes that are complete before it starts.
#[derive(Clone, Debug, Default)]
pub struct LanePosition {
    pub stamp: Stamp,
    /// The count for the node's own lane may be out of date, since `stamp` already gives it.
    pub clock: Clock,
}

impl LanePosition {
    /// Whether the next node on this lane is already sure to come after `other`.
    pub fn follows(&self, other: Stamp) -> bool {
        self.clock.covers(other) || other.lane == self.stamp.lane && other.count <= self.stamp.count
    }

    /// Records that the next node on this lane comes after `other`, and all that `other` follows.
    pub fn learn(&mut self, other: &Self) {
        self.clock.join(&other.clock);
        self.clock.advance(other.stamp);
    }
}
