//! Follows the scheduler's events: barriers, warp operations, grid syncs, `malloc` and `free`.

use super::super::frames::{Call, Link};
use super::{Checker, Program, SiteId};
use crate::device::cpu::common::abi::Kind;
use crate::device::cpu::common::{Cause, Lanes, abi, each};
use crate::device::{Bug, Finding};
use crate::os::lock;

impl Checker {
    /// The call in which `thread` is suspended.
    pub(super) fn call_of<'a>(&self, thread: usize, program: &'a Program) -> Option<Call<'a>> {
        let link = std::ptr::with_exposed_provenance::<Link>(self.threads[thread].call_frame);
        // SAFETY: the address is null or a frame of the thread, which is suspended in that frame.
        Call::of(unsafe { link.as_ref() }?, program)
    }

    pub(super) fn site_of(&self, thread: usize) -> Option<SiteId> {
        Some(self.call_of(thread, &self.program)?.users()?.1)
    }

    /// Notes that the current thread has made `call` to the scheduler.
    pub fn note_call(&mut self, call: &abi::Call) {
        self.thread().call_frame = call.frame;
        if matches!(call.kind, Kind::Barrier | Kind::GridSync) {
            self.arrive();
        }
    }

    /// Notes that `lanes` are about to return from their calls, which are all of one kind.
    pub fn note_release(&mut self, warp: usize, lanes: Lanes, calls: &[abi::Call]) {
        let first = warp * self.clocks.launch.shape.warp_size;
        let kind = calls[lanes.trailing_zeros() as usize].kind;
        if kind == Kind::Shuffle {
            self.shuffle(first, lanes, |lane| calls[lane].operand as usize);
        }
        if kind as u32 >= Kind::Meet as u32 {
            let members = Vec::from_iter(each(lanes).map(|lane| first + lane));
            self.clocks.meet(members.iter().copied());
        }
    }

    /// Orders the grid's blocks around `wait`, which returns when all have reached the grid sync.
    pub fn sync_grid<R>(&mut self, wait: impl FnOnce() -> R) -> R {
        self.clocks.reach_grid_sync();
        let result = wait();
        self.clocks.pass_grid_sync();
        result
    }

    /// Serves `malloc` with a padded block from the sanitizer's heap. `reserve` takes `bytes` from
    /// the device's own heap too, so that `malloc` fails just when it would with no sanitizer.
    pub fn allocate(&mut self, bytes: u64, reserve: impl FnOnce() -> Option<u64>) -> Option<u64> {
        let (sanitizer, line) =
            (&self.clocks.sanitizer, self.program.line(self.site_of(self.clocks.thread)?));
        let share = reserve()?;
        let address =
            lock(&sanitizer.heap).allocate(&sanitizer.regions, bytes as usize, &line, share);
        address.map(|address| address as u64)
    }

    pub fn free(&mut self, address: u64) -> Result<u64, Cause> {
        let site = self.site_of(self.clocks.thread).ok_or(Cause::BadFree(address))?;
        let (sanitizer, line) = (&self.clocks.sanitizer, self.program.line(site));
        let share = lock(&sanitizer.heap).free(&sanitizer.regions, address as usize, line);
        if share.is_none() {
            self.invalid_free(site, address as usize);
        }
        share.ok_or(Cause::BadFree(address))
    }

    /// Reports the scheduler's deadlock or bad mask as a finding, at the line of a waiting thread.
    pub fn explain(&self, cause: &Cause) {
        let lane_of = |warp: usize, lane: usize| warp * self.clocks.launch.shape.warp_size + lane;
        let (bug, thread) = match (cause, &self.arrival) {
            (&Cause::NotInMask { warp, lane, .. }, _) => (Bug::InactiveLane, lane_of(warp, lane)),
            (&Cause::AbsentLanes { warp, waiting, .. }, _) => {
                (Bug::InactiveLane, lane_of(warp, waiting.trailing_zeros() as usize))
            }
            (Cause::SplitGrid, Some(arrival)) => (Bug::DivergentBarrier, arrival.thread),
            _ => return,
        };
        let Some(site) = self.site_of(thread) else { return };
        let (line, who) =
            (self.program.line(site), self.clocks.launch.who(self.clocks.block, thread));
        let (key, message) = (self.key(bug, site), format!("{who} waits at {line}: {cause}"));
        self.report(key, || Finding {
            has_stopped: true,
            ..self.finding(key, message, "this never ends")
        });
    }
}
