//! Spreads the slices (timed bars) of each track of a trace over rows, called lanes, so that no two
//! slices in a lane partly overlap. Perfetto drops slices that do.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::protocol::{Slice, Track};

/// Layout counts in ticks. A trace's times are microseconds as floats, which hold eighths exactly.
const TICKS_PER_MICROSECOND: u64 = 8;
const TICK_NANOSECONDS: u64 = 1000 / TICKS_PER_MICROSECOND;
/// A step is drawn at least this many ticks long, since an arrow needs a tick strictly inside it.
const SHORTEST_STEP: u64 = 2;
/// A device's timers are no finer than this, so a smaller overlap is trimmed away.
const JITTER: u64 = 2 * TICKS_PER_MICROSECOND;

/// Where a slice is drawn. Its times are in ticks since the run began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub start: u64,
    pub end: u64,
    /// The lane within the slice's track.
    pub lane: usize,
}

pub fn microseconds(ticks: u64) -> f64 {
    ticks as f64 / TICKS_PER_MICROSECOND as f64
}

impl Extent {
    /// The times for an arrow's two ends: inside this slice and inside `to`, and in order. `None`
    /// if `to` ends before this slice begins, as can happen when their clocks disagree.
    pub fn anchors(&self, to: &Self) -> Option<[u64; 2]> {
        let tail = self.start + 1;
        let head = tail.max(to.start + 1);
        (tail < self.end && head < to.end).then_some([tail, head])
    }
}

/// Places each (worker number, slice). Only a worker's own slices, a case's stages, may nest.
pub fn lay_out(slices: &[(usize, &Slice)], origin: Duration) -> Vec<Extent> {
    let ticks = |time: Duration| time.saturating_sub(origin).as_nanos() as u64 / TICK_NANOSECONDS;
    let extent = |(_, slice): &(_, &Slice)| Extent {
        start: ticks(slice.start),
        end: ticks(slice.start + slice.length),
        lane: 0,
    };
    let mut extents: Vec<Extent> = slices.iter().map(extent).collect();
    let mut order = Vec::from_iter(0..slices.len());
    order.sort_by_key(|&at| {
        let Extent { start, end, .. } = extents[at];
        (start, (slices[at].1.track == Track::Worker).then_some(Reverse(end)))
    });
    // For each lane, the ends of the slices that are open on it.
    let mut tracks: HashMap<_, Vec<Vec<u64>>> = HashMap::new();
    for at in order {
        let ((worker, slice), extent) = (slices[at], &mut extents[at]);
        let lanes = tracks.entry((worker, &slice.track)).or_default();
        lanes.iter_mut().for_each(|open| open.retain(|&end| end > extent.start));
        let nests = slice.track == Track::Worker;
        let fits = |open: &Vec<u64>| {
            open.last().is_none_or(|&end| match nests {
                true => extent.end <= end,
                false => end <= extent.start + JITTER,
            })
        };
        extent.lane = lanes.iter().position(fits).unwrap_or(lanes.len());
        lanes.resize_with(lanes.len().max(extent.lane + 1), Vec::new);
        let open = &mut lanes[extent.lane];
        if !nests {
            extent.start = open.pop().unwrap_or(extent.start);
            extent.end = extent.end.max(extent.start + SHORTEST_STEP);
        }
        open.push(extent.end);
    }
    extents
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn placed(track: &Track, microseconds: &[(u64, u64)]) -> Vec<Extent> {
        let slice = |&(start, length): &(u64, u64)| Slice {
            track: track.clone(),
            name: String::new(),
            start: Duration::from_micros(start),
            length: Duration::from_micros(length),
            span: None,
        };
        let slices: Vec<Slice> = microseconds.iter().map(slice).collect();
        lay_out(&Vec::from_iter(slices.iter().map(|slice| (0, slice))), Duration::ZERO)
    }

    #[test]
    fn only_a_real_overlap_takes_another_lane() {
        let lanes = |track, times| Vec::from_iter(placed(track, times).iter().map(|it| it.lane));
        let times = [(0, 100), (10, 20), (99, 50), (200, 0)];
        assert_eq!(lanes(&Track::Host { device: 0 }, &times), [0, 1, 0, 0]);
        assert_eq!(lanes(&Track::Worker, &times), [0, 0, 1, 0]);
    }

    proptest! {
        #[test]
        fn steps_on_a_lane_never_overlap(times in prop::collection::vec((0..40u64, 0..9u64), 0..40)) {
            let extents = placed(&Track::Host { device: 0 }, &times);
            for (at, one) in extents.iter().enumerate() {
                prop_assert!(one.end >= one.start + SHORTEST_STEP);
                prop_assert!(one.start.abs_diff(times[at].0 * TICKS_PER_MICROSECOND) <= JITTER);
                for other in extents[..at].iter().filter(|other| other.lane == one.lane) {
                    prop_assert!(one.end <= other.start || other.end <= one.start);
                }
            }
        }
    }
}
