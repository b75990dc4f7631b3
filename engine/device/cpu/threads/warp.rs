//! Decides which of a warp's lanes run next.
//!
//! An operation with a mask goes ahead when the lanes that it names have arrived. At any other call
//! lanes are held, and those furthest behind in the code go first, together. So lanes that have
//! diverged reconverge as early as they can, as they do on a GPU.

use std::collections::HashSet;
use std::mem;
use std::time::Duration;

use super::exchange::exchange;
use super::spin::SpinDetector;
use crate::device::cpu::common::abi::{Call, Kind, Participants};
use crate::device::cpu::common::{Cause, Lanes, each, filter};

/// How long lanes may spin before the lanes ahead of them go on alone. Most spins wait for another
/// block or device, and then the warp should stay together.
const SPIN_LIMIT: Duration = Duration::from_millis(100);

/// The return addresses on a thread's stack, outermost first.
pub type Place = Vec<usize>;

/// The loops in which lanes have spun for [`SPIN_LIMIT`]. Other lanes pass these with no delay.
pub type StuckLoops = HashSet<Place>;

/// Each lane that is `live` (started and not ended) is running, or is in one of the other sets.
#[derive(Default)]
pub struct Warp {
    pub live: Lanes,
    pub ready: Lanes,
    pub at_barrier: Lanes,
    pub at_grid_sync: Lanes,
    /// Lanes that have yielded until the warp's next slice (its turn to run).
    paused: Lanes,
    /// Lanes that wait at an operation with a mask.
    meeting: Lanes,
    /// Lanes that wait until no other lane is behind them in the code.
    held: Lanes,
    /// Held lanes that are spinning, which other lanes may pass for the rest of this slice.
    overtaken: Lanes,
    /// Whether a lane has been seen to spin.
    pub is_idle: bool,
    /// Each lane's latest call and place in the code. Empty until a lane has made a call.
    pub calls: Vec<Call>,
    pub places: Vec<Place>,
    detectors: Vec<SpinDetector>,
}

impl Warp {
    pub fn make_room_for_calls(&mut self, size: usize) {
        if self.calls.is_empty() {
            self.calls.resize(size, Call::default());
            self.places.resize(size, Place::new());
            self.detectors.resize(size, SpinDetector::default());
        }
    }

    /// Makes a lane wait at `call`. Returns false if the operation's mask leaves the lane out.
    pub fn arrive(&mut self, lane: usize, call: Call) -> bool {
        self.calls[lane] = call;
        if matches!(call.kind, Kind::Pause | Kind::Step) && call.value != 0 {
            self.is_idle |= self.detectors[lane].poll(call.value);
        }
        *match (call.kind, call.participants) {
            (Kind::Barrier, _) => &mut self.at_barrier,
            (Kind::GridSync, _) => &mut self.at_grid_sync,
            (Kind::Pause, _) => &mut self.paused,
            (_, Participants::Converged) => &mut self.held,
            _ => &mut self.meeting,
        } |= 1 << lane;
        call.participants == Participants::Converged || call.lanes >> lane & 1 == 1
    }

    pub fn end(&mut self, lane: usize) {
        self.live &= !(1 << lane);
        if let Some(watch) = self.detectors.get_mut(lane) {
            *watch = SpinDetector::default();
        }
    }

    pub fn begin_slice(&mut self) {
        self.ready |= mem::take(&mut self.paused);
        self.overtaken = 0;
    }

    /// Picks the lanes to run now, and answers their calls. An empty set ends the warp's slice.
    pub fn release(&mut self, stuck_loops: &mut StuckLoops) -> Lanes {
        if self.ready != 0 {
            return mem::take(&mut self.ready);
        }
        let group = (self.complete_meeting())
            .or_else(|| self.furthest_behind(stuck_loops))
            .or_else(|| self.meeting_of_available());
        let Some(group) = group else { return 0 };
        self.meeting &= !group;
        self.held &= !group;
        exchange(&mut self.calls, group);
        group
    }

    /// Which lanes wait for which, given that nothing in the block can run.
    pub fn deadlock(&self, index: usize) -> Option<Cause> {
        let (first, waiting) = self.meetings().next()?;
        let absent = first.lanes & self.live & !waiting;
        Some(Cause::AbsentLanes { warp: index, waiting, absent })
    }

    /// Groups the lanes that wait at the same kind of operation with the same mask, on any line.
    fn meetings(&self) -> impl Iterator<Item = (&Call, Lanes)> {
        let mut left = self.meeting;
        std::iter::from_fn(move || {
            let first = &self.calls[each(left).next()?];
            let is_alike = |call: &Call| {
                call.kind == first.kind && (call.lanes ^ first.lanes) & self.live == 0
            };
            let group = filter(left, |lane| is_alike(&self.calls[lane]));
            left &= !group;
            Some((first, group))
        })
    }

    fn complete_meeting(&self) -> Option<Lanes> {
        let mut meetings = self.meetings();
        meetings.find(|(first, group)| first.lanes & self.live == *group).map(|(_, group)| group)
    }

    fn meeting_of_available(&self) -> Option<Lanes> {
        let mut meetings = self.meetings().filter(|_| self.held | self.paused == 0);
        meetings
            .find(|(first, _)| first.participants == Participants::Available)
            .map(|(_, group)| group)
    }

    fn furthest_behind(&mut self, stuck_loops: &mut StuckLoops) -> Option<Lanes> {
        let mut candidates = self.held & !self.overtaken;
        if self.overtaken != 0 {
            // A warp operation may not overtake, since its result would omit the spinning lanes.
            candidates = filter(candidates, |lane| self.may_overtake(lane));
        }
        loop {
            let first = each(candidates).min_by_key(|&lane| &self.places[lane])?;
            let group = filter(candidates, |lane| self.places[lane] == self.places[first]);
            candidates &= !group;
            if self.calls[first].kind != Kind::Loop || !self.is_stuck(first, group, stuck_loops) {
                return Some(group);
            }
            candidates = filter(candidates, |lane| self.may_overtake(lane));
            if candidates == 0 {
                return Some(group);
            }
            self.overtaken |= group;
        }
    }

    fn may_overtake(&self, lane: usize) -> bool {
        matches!(self.calls[lane].kind, Kind::Step | Kind::Loop)
    }

    /// Whether a group at the end of a loop is spinning, perhaps for lanes that it holds back.
    fn is_stuck(&mut self, first: usize, group: Lanes, stuck_loops: &mut StuckLoops) -> bool {
        let holds_others = self.held != group;
        let spins = each(group).map(|lane| self.detectors[lane].end_iteration());
        let Some(shortest) = spins.min().flatten().filter(|_| holds_others) else { return false };
        let place = &self.places[first];
        if shortest >= SPIN_LIMIT {
            stuck_loops.insert(place.clone());
        }
        stuck_loops.contains(place)
    }
}
