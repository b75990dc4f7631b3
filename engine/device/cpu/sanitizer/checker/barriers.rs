//! Checks barriers for divergence, and shuffles for values from inactive lanes.

use super::{Checker, Key, SiteId};
use crate::device::Bug;
use crate::device::cpu::common::{Lanes, each};

pub struct Arrival {
    pub thread: usize,
    /// The user's calls that led to the barrier, from the inside out, by return address.
    path: Vec<(usize, SiteId)>,
}

/// Marks a thread that may hold a value shuffled from an inactive lane. Reductions often fetch such
/// a value and drop it, so it is reported only once the thread writes to memory.
#[derive(Clone, Copy)]
pub struct Taint {
    site: SiteId,
    thread: usize,
    lane: usize,
}

impl Checker {
    pub(super) fn arrive(&mut self) {
        self.thread().has_arrived = true;
        let (thread, program) = (self.clocks.thread, &*self.program);
        let Some(call) = self.call_of(thread, program) else { return };
        let path =
            || call.outwards().filter_map(|call| Some((call.return_address(), call.code.site?)));
        let Some(first) = &self.arrival else {
            self.arrival = Some(Arrival { thread, path: path().collect() });
            return;
        };
        if path().eq(first.path.iter().copied()) {
            return;
        }
        let path = Vec::from_iter(path());
        let mut pairs = first.path.iter().rev().zip(path.iter().rev());
        if let Some((&(_, site), &(_, own))) = pairs.find(|(one, other)| one != other) {
            self.diverge((first.thread, site), (thread, own), "at");
        }
    }

    /// Ends a barrier, once every thread of the block has arrived or returned.
    pub fn open_barrier(&mut self) {
        if let Some(Arrival { thread, path }) = self.arrival.take()
            && let Some(&in_kernel) = path.last()
        {
            self.find_bypass(thread, in_kernel);
            self.threads.iter_mut().for_each(|thread| {
                thread.furthest = thread.furthest.max(Some(in_kernel));
                (thread.has_arrived, thread.reads) = Default::default();
            });
        }
        self.clocks.pass_barrier();
    }

    /// Reports threads that skipped the barrier and went on; returning before it is allowed.
    /// Machine code is in source order, so a thread skipped it if it has been at or past the
    /// barrier's `address`. If a waiter has been there too, as in a loop, nothing is reported.
    fn find_bypass(&self, waiter: usize, (address, site): (usize, SiteId)) {
        let beyond = self.threads.iter().enumerate().filter_map(|(index, thread)| {
            let (_, site) = thread.furthest.filter(|furthest| furthest.0 >= address)?;
            Some((index, site, thread.has_arrived))
        });
        if beyond.clone().all(|(.., has_arrived)| !has_arrived) {
            beyond.for_each(|(index, own, _)| {
                self.diverge((waiter, site), (index, own), "went past it to")
            });
        }
    }

    /// Reports a divergent barrier between two threads, each given with its source location.
    fn diverge(
        &self,
        (waiter, site): (usize, SiteId),
        (other, own): (usize, SiteId),
        relation: &str,
    ) {
        let key = Key { other_site: Some(own), ..self.key(Bug::DivergentBarrier, site) };
        self.report(key, || {
            let launch = &self.clocks.launch;
            let (block, waiter, other) =
                (launch.block(self.clocks.block), launch.thread(waiter), launch.thread(other));
            let [line, own] = [site, own].map(|site| self.program.line(site));
            let message = format!(
                "divergent barrier in {block}: {waiter} waits at {line}, and {other} {relation} {own}"
            );
            let mut finding = self.finding(key, message, &format!("{waiter} waits here"));
            finding.lines.push((own, format!("{other} is here")));
            finding
        });
    }

    /// Spreads taints through a shuffle by `lanes`, in the warp whose first thread is `first`.
    pub(super) fn shuffle(&mut self, first: usize, lanes: Lanes, source: impl Fn(usize) -> usize) {
        let taken = each(lanes).filter_map(|own| {
            let (thread, lane) = (first + own, source(own));
            let taint = match lanes >> lane & 1 {
                1 => self.threads[first + lane].taint?,
                _ => Taint { site: self.site_of(thread)?, thread, lane },
            };
            Some((thread, taint))
        });
        for (thread, taint) in Vec::from_iter(taken) {
            self.threads[thread].taint.get_or_insert(taint);
        }
    }

    /// Reports the current thread's taint, if it has one, now that it writes memory at `write`.
    #[inline]
    pub(super) fn report_taint(&mut self, write: SiteId) {
        let Some(Taint { site, thread, lane }) = self.thread().taint.take() else { return };
        let key = self.key(Bug::InactiveLane, site);
        self.report(key, || {
            let (launch, [line, write]) = (&self.clocks.launch, [site, write].map(|site| self.program.line(site)));
            let (reader, writer) = (launch.who(self.clocks.block, thread), launch.thread(self.clocks.thread));
            let message = format!(
                "shuffle from inactive lane {lane} at {line}, by {reader}; {writer} then writes at {write}"
            );
            self.finding(key, message, &format!("lane {lane} takes no part in this"))
        });
    }
}
