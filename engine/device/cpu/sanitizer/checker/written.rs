//! Carries unwritten bytes through copies, and reports the reads that use them.

use std::ops::Range;

use super::super::map::Place;
use super::super::stamp::Kind;
use super::access::Mode;
use super::{Access, Call, Checker};
use crate::device::Bug;

impl Checker {
    /// Checks a `memcpy`, or a struct's copy.
    pub(super) fn copy(&mut self, call: Call, to: usize, from: Range<usize>) {
        let runs = self.read_for_copy(call, from.clone());
        self.access(call, Mode(Kind::Write as u32), to..to.saturating_add(from.len()));
        self.carry(call, to, from, &runs);
    }

    /// Checks the read of a struct's copy, whose write g++ has announced already.
    pub(super) fn finish_copy(&mut self, call: Call, to: usize, from: Range<usize>) {
        let runs = self.read_for_copy(call, from.clone());
        self.carry(call, to, from, &runs);
    }

    /// Checks the read of a copy's source, and returns the runs of it that are unwritten.
    fn read_for_copy(&mut self, call: Call, bytes: Range<usize>) -> Vec<Range<usize>> {
        self.access(call, Mode(Kind::Read as u32 | Mode::COPIED), bytes.clone());
        match self.map.place(bytes.start, call.program, &self.clocks.sanitizer.regions) {
            Place::Stack => self.thread().locals.unwritten(bytes).map(|at| at..at + 1).collect(),
            Place::Shared(index) => {
                let area = &self.map.areas[index];
                let (origin, runs) =
                    (area.bytes.start, area.shadow.unwritten.runs(area.offsets(bytes)));
                runs.map(|run| origin + run.start..origin + run.end).collect()
            }
            Place::Global(index) => self.map.region(index).unwritten_runs(bytes),
            Place::Unchecked | Place::Nowhere => Vec::new(),
        }
    }

    /// Marks as unwritten the bytes at `to` that come from `runs`, the unwritten parts of `from`.
    fn carry(&mut self, call: Call, to: usize, from: Range<usize>, runs: &[Range<usize>]) {
        let Some((_, site)) = call.users().filter(|_| !runs.is_empty()) else { return };
        let regions = &self.clocks.sanitizer.regions;
        let is_blank = runs.iter().map(Range::len).sum::<usize>() == from.len();
        // A local in registers cannot be tracked, so report now if it gets only unwritten bytes.
        if is_blank && self.map.stack.contains(&to) && !self.map.stack.contains(&from.start) {
            let place = self.map.place(from.start, call.program, regions);
            return self.report_unwritten(Access { call, site, noun: "read" }, place, from.start);
        }
        let place = self.map.place(to, call.program, regions);
        for run in runs {
            let bytes = to + (run.start - from.start)..to + (run.end - from.start);
            match place {
                // SAFETY: the run is on the stack or in memory that is tracked, so it is mapped.
                Place::Stack => unsafe { self.thread().locals.inherit(bytes, run.start) },
                Place::Shared(index) => {
                    let area = &mut self.map.areas[index];
                    area.shadow.unwritten.set(area.offsets(bytes), true);
                }
                Place::Global(index) => self.map.region(index).set_unwritten(bytes, true),
                Place::Unchecked | Place::Nowhere => {}
            }
        }
    }

    /// Names the element at an address that is in bounds.
    pub(super) fn element(&self, place: Place, address: usize) -> String {
        let (label, start) = match place {
            Place::Shared(index) => {
                (&self.map.areas[index].label, self.map.areas[index].bytes.start)
            }
            Place::Global(index) => {
                (&self.map.region(index).label, self.map.region(index).bytes.start)
            }
            Place::Stack | Place::Unchecked | Place::Nowhere => return "a local value".to_owned(),
        };
        label.element(address.wrapping_sub(start) as isize)
    }

    #[cold]
    pub(super) fn report_unwritten(&self, act: Access, place: Place, address: usize) {
        let key = self.key(Bug::Uninitialised, act.site);
        self.report(key, || {
            let local =
                (place == Place::Stack).then(|| self.nearest_local(act.call, address, false));
            let what = match local.flatten().filter(|(_, bytes)| bytes.contains(&address)) {
                Some((label, bytes)) => label.element((address - bytes.start) as isize),
                None => self.element(place, address),
            };
            let (line, noun, who) = (self.program.line(act.site), act.noun, self.who());
            let message = format!("{noun} of uninitialised {what} at {line}, by {who}");
            self.finding(key, message, "nothing has written what this reads")
        });
    }
}
