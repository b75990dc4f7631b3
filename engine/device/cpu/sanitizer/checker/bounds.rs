//! Reports bad addresses: out of bounds, wild, freed or misaligned.
//!
//! A stray access to the padding around a buffer or variable is harmless, so the kernel goes on.
//! At any other bad address the kernel is stopped before it makes the access.

use std::ops::Range;

use super::super::frames::{Call, Link};
use super::super::map::Place;
use super::super::program::Variable;
use super::super::region::{Label, Region, gap};
use super::super::stamp::{Kind, SiteId};
use super::{Access, Checker, Evidence, Key};
use crate::device::{Bug, Finding, Line};
use crate::diagnostic::counted;
use crate::os::lock;

/// Nothing is mapped below this address, so a lower one is reported as a null pointer.
const NULL_REACH: usize = 64 << 10;

/// An index that the compiler's own check found to be beyond its array's bounds.
pub struct BadIndex {
    pub index: i64,
    pub extent: Option<usize>,
    pub column: usize,
}

#[inline]
fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Whether the access is in the user's code, or in a copy that the compiler generated for it.
fn is_users(call: Call) -> bool {
    call.outwards().find(|call| !call.code.is_generated).is_some_and(|call| call.code.is_users)
}

impl Checker {
    /// Whether `bytes` are in live shared or global memory. Reports a bad access, and may stop.
    #[inline]
    pub(super) fn is_in_bounds(
        &mut self,
        act: Access,
        kind: Kind,
        place: Place,
        bytes: &Range<usize>,
    ) -> bool {
        let is_fine = match place {
            Place::Shared(index) => covers(&self.map.areas[index].bytes, bytes),
            Place::Global(index) => {
                let region = self.map.region(index);
                covers(&region.bytes, bytes) && region.freed.get().is_none()
            }
            Place::Stack | Place::Unchecked | Place::Nowhere => false,
        };
        if !is_fine {
            self.report_stray(act, kind, place, bytes);
        }
        is_fine
    }

    #[cold]
    fn report_stray(&mut self, act: Access, kind: Kind, place: Place, bytes: &Range<usize>) {
        let address = bytes.start;
        let is_listed =
            || act.call.program.unchecked.iter().any(|variable| variable.contains(&address));
        if place == Place::Unchecked && (!act.call.program.image.contains(&address) || is_listed())
        {
            return;
        }
        let region = self.clocks.sanitizer.regions.nearest(address);
        // Built-in functions also use the device's own structures, which are in no known region.
        if place == Place::Nowhere
            && !(kind.is_atomic() || address < NULL_REACH || is_users(act.call))
            && !region.as_ref().is_some_and(|region| region.is_isolated)
        {
            return;
        }
        let area = self.map.nearest_area(address).filter(|area| {
            region
                .as_ref()
                .is_none_or(|other| gap(address, &area.bytes) < gap(address, &other.bytes))
        });
        let (label, own, padded) = match (area, region.as_deref()) {
            (Some(area), _) => (&area.label, &area.bytes, &area.padded),
            (None, Some(region)) if region.freed.get().is_some() => {
                self.use_after_free(act, region, address)
            }
            (None, Some(region)) => (&region.label, &region.bytes, &region.padded),
            (None, None) => self.wild_pointer(act, address),
        };
        let key = self.key(Bug::OutOfBounds, act.site);
        if covers(padded, bytes) {
            self.report(key, || self.out_of_bounds(act, label, own, bytes));
        } else {
            self.stop(key, self.out_of_bounds(act, label, own, bytes), Some(address));
        }
    }

    fn out_of_bounds(
        &self,
        act: Access,
        label: &Label,
        own: &Range<usize>,
        bytes: &Range<usize>,
    ) -> Finding {
        let first_outside = if own.contains(&bytes.start) { own.end } else { bytes.start };
        let element = label.element(first_outside.wrapping_sub(own.start) as isize);
        let (line, noun, who, size) =
            (self.program.line(act.site), act.noun, self.who(), label.size());
        let side = if first_outside < own.start { "before the start" } else { "past the end" };
        let message = format!(
            "out-of-bounds {noun} of {element} at {line}, by {who}: it is {side} of {size}"
        );
        let key = self.key(Bug::OutOfBounds, act.site);
        self.finding(key, message, &format!("this {noun} is {side}"))
    }

    fn wild_pointer(&mut self, act: Access, address: usize) -> ! {
        let (key, noun) = (self.key(Bug::WildPointer, act.site), act.noun);
        let (line, who) = (self.program.line(act.site), self.who());
        let (pointer, why) = match address < NULL_REACH {
            true => ("null", ""),
            false => ("wild", ", which is in no buffer or variable"),
        };
        let message = format!(
            "{noun} through a {pointer} pointer at {line}, by {who}: address {address:#x}{why}"
        );
        let finding = self.finding(key, message, &format!("this {noun} has no memory"));
        self.stop(key, finding, Some(address))
    }

    fn use_after_free(&mut self, act: Access, region: &Region, address: usize) -> ! {
        let (key, noun) = (self.key(Bug::UseAfterFree, act.site), act.noun);
        let element = region.label.element(address.wrapping_sub(region.bytes.start) as isize);
        let (line, who) = (self.program.line(act.site), self.who());
        let message = format!("use after free: {noun} of {element} at {line}, by {who}");
        let finding = self.finding(key, message, &format!("this {noun} is of freed memory"));
        self.stop(key, with_freeing(finding, region), Some(address))
    }

    /// Stops at a misaligned access. Locals are exempt, since a GPU keeps most in registers.
    pub(super) fn misaligned(&mut self, call: Call, address: usize, alignment: usize) {
        let Some((_, site)) = call.users() else { return };
        let what = match self.map.place(address, call.program, &self.clocks.sanitizer.regions) {
            Place::Stack => return,
            Place::Nowhere | Place::Unchecked => format!("address {address:#x}"),
            place => self.element(place, address),
        };
        let (line, who, past) =
            (call.program.line(site), self.who(), counted(address % alignment, "byte"));
        let message = format!(
            "misaligned access to {what} at {line}, by {who}: it is {past} past a multiple of {alignment}"
        );
        let (key, label) =
            (self.key(Bug::Misaligned, site), format!("this needs an alignment of {alignment}"));
        self.stop(key, self.finding(key, message, &label), None)
    }

    pub(super) fn invalid_free(&self, site: SiteId, address: usize) {
        let (line, who, key) =
            (self.program.line(site), self.who(), self.key(Bug::InvalidFree, site));
        let finding = |message| Finding {
            has_stopped: true,
            ..self.finding(key, message, "this cannot be freed")
        };
        self.report(key, || match self.clocks.sanitizer.regions.around(address) {
            Some(region) if region.freed.get().is_some() && region.bytes.start == address => {
                with_freeing(finding(format!("double free at {line}, by {who}")), &region)
            }
            region => {
                let what = region.map_or(format!("address {address:#x}"), |region| {
                    region.label.element(address.wrapping_sub(region.bytes.start) as isize)
                });
                finding(format!(
                    "invalid free of {what} at {line}, by {who}: `malloc` did not give it"
                ))
            }
        });
    }

    /// Stops at a stack access that leaves its frame or steps off an array. Locals have no padding.
    #[inline]
    pub(super) fn check_local_bounds(&mut self, act: Access, bytes: &Range<usize>) {
        let holder =
            act.call.outwards().find(|call| bytes.start < call.frame() + size_of::<Link>());
        let is_stray = match holder {
            Some(holder) => bytes.start < holder.frame_bottom() || bytes.end > holder.frame(),
            None => is_users(act.call),
        };
        if is_stray || self.thread().locals.runs_off_array(act.call, bytes.clone()) {
            let nearest = self.nearest_local(act.call, bytes.start, true);
            let Some((label, own)) = nearest else { self.wild_pointer(act, bytes.start) };
            let finding = self.out_of_bounds(act, &label, &own, bytes);
            self.stop(self.key(Bug::OutOfBounds, act.site), finding, Some(bytes.start));
        }
    }

    pub(super) fn nearest_local(
        &self,
        call: Call,
        address: usize,
        is_array: bool,
    ) -> Option<(Label, Range<usize>)> {
        let locals = call.outwards().flat_map(|call| {
            self.program.locals(call.code).iter().map(move |local| (local, local.at(call.frame())))
        });
        (locals.filter(|(local, _)| !is_array || !local.extents.is_empty()))
            .min_by_key(|(_, bytes)| gap(address, bytes))
            .map(|(local, bytes)| (local.label("local "), bytes))
    }

    /// Reports a bad index. The kernel goes on only if the array has padding: shared or global.
    pub(super) fn bad_index(&mut self, act: Access, bad: &BadIndex) {
        let key = Key { evidence: Evidence::Index, ..self.key(Bug::OutOfBounds, act.site) };
        if lock(&self.clocks.sanitizer.log).repeat(key) {
            return;
        }
        let line = act.call.program.line(act.site);
        let locals = act.call.program.locals(act.call.code).iter().map(|local| (local, "local "));
        let arrays = (locals
            .chain(act.call.program.shared.iter().map(|shared| (shared, "shared "))))
        .chain(act.call.program.globals.iter().map(|(global, _)| (global, "")))
        .filter(|(array, _)| bad.extent.is_some_and(|extent| array.extents.contains(&extent)));
        let named = indexed_array(&line, bad.column, arrays.collect());
        let what = named
            .map_or("an array".to_owned(), |(array, space)| format!("{space}`{}`", array.name));
        let bound =
            bad.extent.map_or(String::new(), |extent| format!(": it must be below {extent}"));
        let (index, who) = (bad.index, self.who());
        let message = format!("out-of-bounds index {index} into {what} at {line}, by {who}{bound}");
        let finding = self.finding(key, message, "this index is out of bounds");
        match named {
            Some((_, "shared " | "")) => self.report(key, || finding),
            _ => self.stop(key, finding, None),
        }
    }
}

fn with_freeing(mut finding: Finding, region: &Region) -> Finding {
    if let Some(Some(line)) = region.freed.get() {
        finding.message += &format!("; it was freed at {line}");
        finding.lines.push((line.clone(), "it was freed here".to_owned()));
    }
    finding
}

/// Finds which array was indexed. The compiler gives only its type and a column, so this reads the
/// source line, and takes the last of `arrays` to be subscripted before that column.
fn indexed_array<'a, T: Copy>(
    line: &Line,
    column: usize,
    arrays: Vec<(&'a Variable, T)>,
) -> Option<(&'a Variable, T)> {
    let text = std::fs::read(&line.file).ok()?;
    let text = text.split(|&byte| byte == b'\n').nth(line.number as usize - 1)?;
    let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.>".contains(byte);
    (0..column.min(text.len())).rev().find_map(|start| {
        let is_word_start = !text[..start].last().is_some_and(is_in_path);
        arrays.iter().copied().find(|(array, _)| {
            let rest = text[start..].strip_prefix(array.name.as_bytes());
            is_word_start && rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"["))
        })
    })
}
