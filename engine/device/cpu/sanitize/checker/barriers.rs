//! Where threads meet: barriers, and the operations of a warp.

use super::super::frames::Call;
use super::super::log::Key;
use super::super::program::Program;
use super::super::stamp::SiteId;
use super::Checker;
use crate::device::Bug;

pub struct Arrival {
    thread: usize,
    /// The user's calls that led to the barrier, from the inside out, by return address.
    path: Vec<(usize, SiteId)>,
}

/// A value from a lane that took no part in a shuffle. Reductions often fetch one and drop it, so
/// it counts only once a thread that may hold it writes to memory.
#[derive(Clone, Copy)]
pub struct Taint {
    site: SiteId,
    thread: usize,
    lane: usize,
}

impl Checker {
    pub(super) fn arrive(&mut self, program: &Program, call: Call) {
        let path = || call.outwards(program).filter_map(|call| Some((call.return_address(), call.code.site?)));
        self.identify().has_arrived = true;
        let thread = self.clocks.thread;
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

    /// When every thread of the block has arrived or returned.
    pub fn open_barrier(&mut self) {
        self.settle();
        if let Some(Arrival { thread, path }) = self.arrival.take()
            && let Some(&in_kernel) = path.last()
        {
            self.find_bypass(thread, in_kernel);
            self.threads.iter_mut().for_each(|thread| {
                thread.furthest = thread.furthest.max(Some(in_kernel));
                thread.has_arrived = false;
            });
        }
        self.clocks.pass_barrier();
    }

    /// A thread may return before a barrier, but not go round it. Unoptimised code is in the order
    /// of its source, so one has if it went further than those that wait have ever been.
    fn find_bypass(&self, waiter: usize, (address, site): (usize, SiteId)) {
        let beyond = self.threads.iter().enumerate().filter_map(|(index, thread)| {
            let (_, site) = thread.furthest.filter(|furthest| furthest.0 >= address)?;
            Some((index, site, thread.has_arrived))
        });
        if beyond.clone().all(|(.., has_arrived)| !has_arrived) {
            beyond.for_each(|(index, own, _)| self.diverge((waiter, site), (index, own), "went past it to"));
        }
    }

    /// Each of the two is a thread with its place.
    fn diverge(&self, (waiter, site): (usize, SiteId), (other, own): (usize, SiteId), deed: &str) {
        let key = Key { other_site: Some(own), ..self.key(Bug::DivergentBarrier, site) };
        self.report(key, || {
            let launch = &self.clocks.launch;
            let (block, waiter, other) = (launch.block(self.clocks.block), launch.thread(waiter), launch.thread(other));
            let [line, own] = [site, own].map(|site| self.program.line(site));
            let message = format!("divergent barrier in {block}: {waiter} waits at {line}, and {other} {deed} {own}");
            let mut finding = self.finding(key, message, &format!("{waiter} waits here"));
            finding.lines.push((own, format!("{other} is here")));
            finding
        });
    }

    /// For the threads that take part in one operation of a warp, before any of them goes on.
    pub fn meet(&mut self, members: impl Iterator<Item = usize> + Clone) {
        self.settle();
        for member in members.clone() {
            self.threads[member].offered_taint = self.threads[member].taint;
        }
        self.clocks.meet(members);
    }

    /// The running thread has taken a value from this lane of its warp.
    pub(super) fn shuffle(&mut self, site: SiteId, lane: usize, is_active: bool) {
        let thread = self.clocks.thread;
        let source = thread - thread % self.clocks.launch.shape.warp_size + lane;
        let taint = match self.threads.get(source) {
            Some(source) if is_active => source.offered_taint,
            _ => Some(Taint { site, thread, lane }),
        };
        let own = &mut self.thread().taint;
        *own = own.or(taint);
    }

    /// For a thread that writes to memory at `write`.
    #[inline]
    pub(super) fn confess_taint(&mut self, write: SiteId) {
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
