//! Races, and what can be judged only after an access has been made.
//!
//! A hook comes before its access, so the value is known only at the block's next hook.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::super::Sanitizer;
use super::super::log::{Entry, Key};
use super::super::map::Place;
use super::super::stamp::{BlockId, Kind, Stamp};
use super::Checker;
use crate::device::{Bug, Finding};
use crate::os::lock;

/// How long a write that has been announced is waited for, in case its thread never gets to a hook.
const PATIENCE: Duration = Duration::from_secs(1);

/// The write that a block has announced, and may not have made yet. It has a cache line to itself.
#[derive(Default)]
#[repr(align(128))]
pub struct InFlight {
    block: AtomicU32,
    /// Zero for none.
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

    pub fn set_block(&self, block: BlockId) {
        self.block.store(block, Ordering::Release);
    }

    fn is_writing(&self, block: BlockId, address: usize) -> bool {
        let start = self.address.load(Ordering::Acquire);
        self.block.load(Ordering::Acquire) == block
            && (start..start + self.len.load(Ordering::Relaxed)).contains(&address)
    }
}

/// Two writes that race unless the second changes nothing.
struct Overwrite {
    key: Key,
    stamps: [Stamp; 2],
    address: usize,
    /// From that address to the end of the write.
    old: Vec<u8>,
}

#[derive(Default)]
pub struct Pending {
    is_due: bool,
    /// The hook's return address, and the bytes.
    pub write: Option<(usize, Range<usize>)>,
    /// The thread, and the address.
    acquire: Option<(usize, usize)>,
    overwrite: Option<Overwrite>,
}

/// # Safety
/// The bytes are mapped.
unsafe fn contents(bytes: Range<usize>) -> impl Iterator<Item = u8> {
    // SAFETY: the caller's promise. Other threads may be writing them.
    bytes.map(|at| unsafe { std::ptr::with_exposed_provenance::<u8>(at).read_volatile() })
}

impl Checker {
    #[inline]
    pub(super) fn begin_write(&mut self, bytes: &Range<usize>) {
        self.in_flight.len.store(bytes.len(), Ordering::Relaxed);
        self.in_flight.address.store(bytes.start, Ordering::Release);
        self.pending.is_due = true;
    }

    /// What a read sees may be released between its hook and the read itself.
    #[inline]
    pub(super) fn acquire_later(&mut self, address: usize) {
        self.pending.acquire = Some((self.clocks.thread, address));
        self.pending.is_due = true;
    }

    /// For when the last access that was announced has been made.
    #[inline]
    pub(super) fn settle(&mut self) {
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
    fn judge_overwrite(&mut self, Overwrite { key, stamps, address, old }: Overwrite) {
        // SAFETY: the kernel has just written them.
        if !unsafe { contents(address..address + old.len()) }.eq(old) {
            let place = self.map.place(address, &self.program, &self.clocks.sanitizer.regions);
            self.report_entry(key, || self.describe_race(key, place, stamps, address));
        }
    }

    /// `address` is the first of `bytes` that both accesses have.
    #[cold]
    pub(super) fn race(
        &mut self,
        place: Place,
        stamps: [Stamp; 2],
        address: usize,
        bytes: Range<usize>,
    ) {
        let [earlier, new] = stamps;
        let key = Key { other_site: Some(earlier.site()), ..self.key(Bug::Race, new.site()) };
        if stamps.iter().any(|stamp| stamp.kind() != Kind::Write) {
            return self.report_entry(key, || self.describe_race(key, place, stamps, address));
        }
        self.await_write(earlier.block, address);
        // SAFETY: they have been found to be in bounds.
        let old = unsafe { contents(address..bytes.end) }.collect();
        self.pending.overwrite = Some(Overwrite { key, stamps, address, old });
    }

    fn await_write(&self, block: BlockId, address: usize) {
        if block == self.clocks.block {
            return;
        }
        let writer = (lock(&self.clocks.sanitizer.in_flight).iter().filter_map(Weak::upgrade))
            .find(|other| other.is_writing(block, address));
        let began = Instant::now();
        while writer.as_ref().is_some_and(|writer| writer.is_writing(block, address))
            && began.elapsed() < PATIENCE
        {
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
        finding.lines.insert(
            0,
            (lines[0].clone(), format!("{first} by {}", other.thread(earlier.thread()))),
        );
        let read = match (earlier.kind(), new.kind()) {
            (Kind::Read, kind) if kind.is_atomic() => Some((programs[0].clone(), earlier.site())),
            (kind, Kind::Read) if kind.is_atomic() => Some((programs[1].clone(), new.site())),
            _ => None,
        };
        Entry { finding, read }
    }
}
