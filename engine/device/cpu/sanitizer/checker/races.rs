//! Reports data races, and runs the checks that can be done only after an access has happened.
//!
//! Two unordered plain writes are a race only if they store different values. A hook runs before
//! its write, so it saves the old bytes, and the block's next hook compares them with the new ones.
//! No other block may write between those two moments, so such writes wait in a queue.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use super::super::Sanitizer;
use super::super::locals::peek;
use super::super::map::Place;
use super::super::stamp::{Kind, Stamp};
use super::{Checker, Entry, Key};
use crate::device::{Bug, Finding};
use crate::os::lock;

/// The write that a block has announced and may not have made. It has a cache line to itself.
#[derive(Default)]
#[repr(align(128))]
pub struct InFlight {
    /// The write's place in the queue. Zero unless it conflicts with another block's write.
    ticket: AtomicU64,
    /// Zero if no write is in flight.
    address: AtomicUsize,
    len: AtomicUsize,
}

impl InFlight {
    pub fn listed_in(sanitizer: &Sanitizer) -> Arc<Self> {
        let (new, mut all) = (Arc::<Self>::default(), lock(&sanitizer.in_flight));
        if all.len() == all.capacity() {
            all.retain(|other| other.strong_count() > 0);
        }
        all.push(Arc::downgrade(&new));
        new
    }

    #[inline]
    fn announce(&self, bytes: &Range<usize>) {
        self.len.store(bytes.len(), Ordering::Release);
        self.ticket.store(0, Ordering::Relaxed);
        self.address.store(bytes.start, Ordering::Release);
    }

    /// Joins the queue. The caller must hold the lock of the shadow (the record of past accesses),
    /// so that tickets follow its order; otherwise a write could be compared with the wrong one.
    pub fn take_ticket(&self) {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        self.ticket.store(NEXT.fetch_add(1, Ordering::AcqRel), Ordering::Release);
    }

    /// Whether this write must end before `waiter` writes `bytes`. A write with no ticket waits for
    /// nothing, and tickets are in one order, so two writes never wait for each other.
    fn is_ahead_of(&self, waiter: &Self, bytes: &Range<usize>) -> bool {
        let start = self.address.load(Ordering::Acquire);
        (1..bytes.end).contains(&start)
            && bytes.start < start + self.len.load(Ordering::Acquire)
            && self.ticket.load(Ordering::Acquire) < waiter.ticket.load(Ordering::Relaxed)
    }
}

/// An address, a superseded access to it, and the one value that a write may store there unreported.
pub type EarlierByte = (usize, Stamp, Option<u8>);

/// Two writes that race unless the second changes nothing.
struct Overwrite {
    key: Key,
    stamps: [Stamp; 2],
    address: usize,
    /// The bytes before the second write, from `address` to its end.
    old: Vec<u8>,
    superseded: Vec<EarlierByte>,
}

#[derive(Default)]
pub struct Pending {
    is_due: bool,
    /// The last write's hook, by its return address, and the bytes that it announced.
    pub write: Option<(usize, Range<usize>)>,
    /// The thread and address of an atomic or volatile read that has yet to acquire.
    acquire: Option<(usize, usize)>,
    overwrite: Option<Overwrite>,
}

impl Checker {
    #[inline]
    pub(super) fn begin_write(&mut self, bytes: &Range<usize>) {
        self.in_flight.announce(bytes);
        self.pending.is_due = true;
    }

    /// Defers an acquire, since another block may release between the read's hook and the read.
    #[inline]
    pub(super) fn acquire_later(&mut self, address: usize) {
        self.pending.acquire = Some((self.clocks.thread, address));
        self.pending.is_due = true;
    }

    /// Runs the deferred checks, now that the last announced access has been made.
    #[inline]
    pub(super) fn finish_access(&mut self) {
        self.pending.write = None;
        if !std::mem::take(&mut self.pending.is_due) {
            return;
        }
        if let Some((thread, address)) = self.pending.acquire.take() {
            self.clocks.acquire(thread, address);
        }
        if let Some(overwrite) = self.pending.overwrite.take() {
            self.judge_overwrite(overwrite);
        }
        self.in_flight.address.store(0, Ordering::Release);
    }

    #[cold]
    fn judge_overwrite(&mut self, Overwrite { key, stamps, address, old, superseded }: Overwrite) {
        // SAFETY: the bytes are mapped, since the kernel has just written them.
        let peek = |at| unsafe { peek(at) };
        let is_changed = (address..).zip(old).any(|(at, old)| peek(at) != old);
        let earlier = superseded.iter().find(|(at, _, value)| *value != Some(peek(*at)));
        let earlier = earlier.map(|&(at, stamp, _)| (at, stamp));
        let Some((address, earlier)) = is_changed.then_some((address, stamps[0])).or(earlier)
        else {
            return;
        };
        let key = Key { other_site: Some(earlier.site()), ..key };
        let place = self.map.place(address, &self.program, &self.clocks.sanitizer.regions);
        self.report_entry(key, || self.describe_race(key, place, [earlier, stamps[1]], address));
    }

    /// Reports a race, or defers the comparison of two writes. Their overlap starts at `address`.
    #[cold]
    pub(super) fn race(
        &mut self,
        place: Place,
        stamps: [Stamp; 2],
        address: usize,
        bytes: Range<usize>,
        superseded: Vec<EarlierByte>,
    ) {
        let [earlier, new] = stamps;
        let key = Key { other_site: Some(earlier.site()), ..self.key(Bug::Race, new.site()) };
        if stamps.iter().any(|stamp| stamp.kind() != Kind::Write) {
            return self.report_entry(key, || self.describe_race(key, place, stamps, address));
        }
        if new.may_overwrite_other_block(earlier) {
            self.await_earlier_writes(address..bytes.end);
        }
        // SAFETY: the bytes are mapped, since the access was found to be in bounds.
        let old = (address..bytes.end).map(|at| unsafe { peek(at) }).collect();
        self.pending.overwrite = Some(Overwrite { key, stamps, address, old, superseded });
    }

    /// Waits for the writes to `bytes` that are ahead in the queue. A time limit would make reports
    /// depend on load. Each writer reaches a hook or ends, or else its hang or fault ends the case.
    fn await_earlier_writes(&self, bytes: Range<usize>) {
        let is_ahead = |other: &Arc<InFlight>| other.is_ahead_of(&self.in_flight, &bytes);
        let all = lock(&self.clocks.sanitizer.in_flight);
        let ahead = Vec::from_iter(all.iter().filter_map(Weak::upgrade).filter(is_ahead));
        drop(all);
        while ahead.iter().any(is_ahead) {
            std::thread::yield_now();
        }
    }

    fn describe_race(
        &self,
        key: Key,
        place: Place,
        [earlier, new]: [Stamp; 2],
        address: usize,
    ) -> Entry {
        let (own, other) =
            (&self.clocks.launch, lock(&self.clocks.sanitizer.launches).of(earlier.block));
        let (programs, is_same_launch) =
            ([&other.shape.program, &self.program], Arc::ptr_eq(own, &other));
        let lines = [programs[0].line(earlier.site()), programs[1].line(new.site())];
        let [first, second] = [earlier, new].map(|stamp| stamp.kind().noun());
        let elsewhere = if is_same_launch {
            String::new()
        } else {
            format!(" in another launch, of `{}`,", other.shape.kernel)
        };
        let message = format!(
            "race on {}: {first} at {} by {}{elsewhere} and {second} at {} by {}",
            self.element(place, address),
            lines[0],
            other.who(earlier.block, earlier.thread()),
            lines[1],
            own.who(new.block, new.thread()),
        );
        let mut finding = Finding {
            other_tag: (!is_same_launch).then_some(other.shape.tag),
            ..self.finding(key, message, &format!("{second} by {}", own.thread(new.thread())))
        };
        let label = format!("{first} by {}", other.thread(earlier.thread()));
        finding.lines.insert(0, (lines[0].clone(), label));
        let read = match (earlier.kind(), new.kind()) {
            (Kind::Read, kind) if kind.is_atomic() => Some((programs[0].clone(), earlier.site())),
            (kind, Kind::Read) if kind.is_atomic() => Some((programs[1].clone(), new.site())),
            _ => None,
        };
        Entry { finding, read }
    }
}

#[test]
fn of_two_announced_writes_to_one_address_only_the_later_waits() {
    let ([first, second], word) = (<[InFlight; 2]>::default(), 64..68);
    let waits = || [second.is_ahead_of(&first, &word), first.is_ahead_of(&second, &word)];
    first.announce(&word);
    second.announce(&word);
    second.take_ticket();
    assert_eq!(waits(), [false, true], "the first may be a write that conflicts with nothing");
    assert!(!first.is_ahead_of(&second, &(68..72)));
    first.take_ticket();
    assert_eq!(waits(), [true, false]);
}
