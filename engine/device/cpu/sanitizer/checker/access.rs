//! Checks one access to memory: its bounds, whether it reads unwritten bytes, and whether it races.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::super::clocks::View;
use super::super::locals::peek;
use super::super::map::Place;
use super::super::shadow::Shadow;
use super::super::stamp::{Kind, SiteId, Stamp};
use super::races::EarlierByte;
use super::{Access, Call, Checker};

/// How memory is accessed, as the module's hook says: a [`Kind`] in the low bits, and these flags.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Mode(pub u32);

impl Mode {
    /// The access is of a whole struct or array, and so may cover padding.
    pub const WHOLE: u32 = 1 << 3;
    /// An atomic write that does not depend on the old value.
    const BLIND: u32 = 1 << 4;
    /// A compare-and-swap, which may follow a plain read of the value that it expects.
    const COMPARES: u32 = 1 << 5;
    /// The read of a copy's source. Its unwritten bytes are carried along, and not reported.
    pub const COPIED: u32 = 1 << 6;

    #[inline]
    pub fn kind(self) -> Kind {
        Kind::numbered(self.0)
    }

    #[inline]
    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    fn uses_value(self) -> bool {
        let kind = self.kind();
        (!kind.writes() || kind.is_atomic()) && !self.has(Self::BLIND | Self::COPIED)
    }
}

/// The address and site (source location) of a thread's last few non-atomic, non-volatile reads.
#[derive(Default)]
pub struct Reads {
    latest: [(usize, SiteId); 4],
    next: usize,
}

impl Reads {
    #[inline]
    fn note(&mut self, address: usize, site: SiteId) {
        self.next = (self.next + 1) % self.latest.len();
        self.latest[self.next] = (address, site);
    }

    fn of(&self, address: usize) -> impl Iterator<Item = SiteId> {
        self.latest.iter().filter(move |read| read.0 == address).map(|read| read.1)
    }
}

/// What the shadow (the record of past accesses) shows of a new access: the address of the first
/// unwritten byte that it reads, and the address and record of an earlier access that races.
#[derive(Default)]
struct ShadowReport {
    unwritten: Option<usize>,
    conflict: Option<(usize, Stamp)>,
    /// For a write that conflicts, the superseded accesses that it may race with, byte by byte.
    superseded: Vec<EarlierByte>,
}

impl Checker {
    #[inline]
    pub(super) fn access(&mut self, call: Call, mode: Mode, bytes: Range<usize>) {
        let kind = mode.kind();
        let place = self.map.place(bytes.start, call.program, &self.clocks.sanitizer.regions);
        if bytes.is_empty() || place == Place::Unchecked && !(kind.writes() && call.code.is_users) {
            return;
        }
        let Some((users, site)) = call.users() else { return };
        let act = Access { call, site, noun: kind.noun() };
        let thread = self.thread();
        if place == Place::Stack {
            return self.access_local(act, mode, bytes);
        }
        if thread.kernel_frame == Some(users.frame()) {
            thread.furthest = thread.furthest.max(Some((users.return_address(), site)));
        }
        if !self.is_in_bounds(act, kind, place, &bytes) {
            return;
        }
        if kind.writes() {
            self.report_taint(site);
            if kind.signals() {
                self.clocks.release(bytes.start, matches!(place, Place::Global(_)));
            } else {
                self.begin_write(&bytes);
            }
        }
        if kind == Kind::Read {
            self.thread().reads.note(bytes.start, site);
        } else if mode.has(Mode::COMPARES) {
            let guesses = self.thread().reads.of(bytes.start);
            guesses
                .for_each(|site| call.program.sites[site as usize].is_guess.store(true, Relaxed));
        }
        if kind.is_atomic() || kind == Kind::VolatileRead {
            self.acquire_later(bytes.start);
        }
        let stamp = Stamp::new(self.clocks.block, self.clocks.now, self.clocks.thread, kind, site);
        let ShadowReport { unwritten, conflict, superseded } =
            self.update_shadow(place, mode, stamp, bytes.clone());
        if let Some((address, earlier)) = conflict {
            self.race(place, [earlier, stamp], address, bytes, superseded);
        }
        if let Some(address) = unwritten {
            self.report_unwritten(act, place, address);
        }
    }

    #[inline]
    fn update_shadow(
        &mut self,
        place: Place,
        mode: Mode,
        stamp: Stamp,
        bytes: Range<usize>,
    ) -> ShadowReport {
        let (mut report, mut unwritten_bytes) = (ShadowReport::default(), 0);
        let view = View { clocks: &self.clocks, is_shared: matches!(place, Place::Shared(_)) };
        let mut visit = |shadow: &mut Shadow, origin: usize, offsets: Range<usize>| {
            if mode.uses_value()
                && let Some(offset) = shadow.unwritten.first(offsets.clone())
            {
                report.unwritten.get_or_insert(origin + offset);
                unwritten_bytes += shadow.unwritten.runs(offsets.clone()).flatten().count();
            }
            if stamp.kind().writes() {
                shadow.unwritten.set(offsets.clone(), false);
            }
            // SAFETY: the bytes are mapped, since the access was found to be in bounds.
            let peek = |offset| unsafe { peek(origin + offset) };
            if let Some(conflict) = shadow.record(offsets.clone(), stamp, &view, peek) {
                let superseded = shadow.superseded_before(offsets, stamp, &view);
                report
                    .superseded
                    .extend(superseded.map(|(at, it)| (origin + at, it.stamp, it.byte(at))));
                if report.conflict.is_none() && stamp.may_overwrite_other_block(conflict.earlier) {
                    self.in_flight.take_ticket();
                }
                report.conflict.get_or_insert((origin + conflict.offset, conflict.earlier));
            }
        };
        match place {
            Place::Shared(index) => {
                let area = &mut self.map.areas[index];
                let offsets = area.offsets(bytes.clone());
                visit(&mut area.shadow, area.bytes.start, offsets);
            }
            Place::Global(index) => (self.map.region(index))
                .visit(bytes.clone(), |mut page, origin, offsets| {
                    visit(&mut page, origin, offsets)
                }),
            Place::Stack | Place::Unchecked | Place::Nowhere => {}
        }
        report.unwritten.take_if(|_| mode.has(Mode::WHOLE) && unwritten_bytes < bytes.len());
        report
    }

    #[inline]
    fn access_local(&mut self, act: Access, mode: Mode, bytes: Range<usize>) {
        self.check_local_bounds(act, &bytes);
        let locals = &mut self.thread().locals;
        if mode.kind().writes() {
            locals.write(bytes);
        } else if !mode.has(Mode::WHOLE | Mode::COPIED) && locals.is_blank(bytes.clone()) {
            self.report_unwritten(act, Place::Stack, bytes.start);
        }
    }
}
