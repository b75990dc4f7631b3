//! Resolves `copy` and `fill` steps.

use super::buffers::region;
use super::data::encode;
use super::{OpResolver, Result};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::expr::BufferRef;
use crate::scenario::{Op, Region, Rows};
use crate::spec::{self, Field, Formula, Memory};

fn refuse<T>(code: Code, message: String, at: &Region, help: &str) -> Result<T> {
    Err(Diagnostic::error(code, message).at(&at.span).help(help))
}

impl OpResolver<'_> {
    /// Whether a bad range goes to the runtime: the step must fail, and this is device memory, the
    /// only kind whose bounds the runtime can check.
    fn is_runtimes_to_refuse(&self, region: &Region) -> bool {
        self.must_fail && self.buffer(region).memory == Memory::Device
    }

    pub fn copy(
        &self,
        mut from: Region,
        mut to: Region,
        blocking: &Option<Formula>,
        rows: Option<&spec::Rows>,
    ) -> Result<Op> {
        let (source, target) = (self.buffer(&from), self.buffer(&to));
        let all = self.scope.buffers();
        let [sent, held] = [source, target].map(|buffer| buffer.type_name(all));
        if sent != held {
            let message = format!("`{}` is {sent}, but `{}` is {held}", source.label, target.label);
            let help = "a copy does not convert: use one type";
            return refuse(Code::PlanElementType, message, &to, help);
        }
        let rows = rows.map(|rows| self.rows(rows)).transpose()?;
        if let Some(rows) = rows {
            self.fit_rows(&mut from, rows, rows.from_pitch)?;
            self.fit_rows(&mut to, rows, rows.to_pitch)?;
        } else if from.range.len() == to.range.len() || self.is_runtimes_to_refuse(&to) {
            to.range.end = to.range.start + from.range.len();
        } else {
            let (sent, room) = (counted(from.range.len(), "element"), to.range.len());
            let help = "make the lengths agree, with a slice if need be";
            return refuse(Code::PlanLength, format!("this copies {sent} into {room}"), &to, help);
        }
        let overlaps = from.range.start < to.range.end && to.range.start < from.range.end;
        if from.buffer == to.buffer && overlaps && !self.is_runtimes_to_refuse(&to) {
            let message = format!("this copies between slices of `{}` that overlap", source.label);
            let help = "no runtime defines that; keep the slices apart, or use two buffers";
            return refuse(Code::PlanBadSlice, message, &to, help);
        }
        Ok(Op::Copy { from, to, blocking: self.is_set(blocking)?, rows })
    }

    fn rows(&self, rows: &spec::Rows) -> Result<Rows> {
        let width = rows.width.count(self.scope)?;
        let pitch = |written: &Option<Formula>| {
            let Some(written) = written else { return Ok(width) };
            match written.count(self.scope)? {
                pitch if pitch >= width || self.must_fail => Ok(pitch),
                pitch => {
                    let message = format!("rows that are {width} wide cannot be {pitch} apart");
                    let help = "a pitch is the elements from one row's start to the next's";
                    Err(Diagnostic::error(Code::PlanLength, message).at(written.span()).help(help))
                }
            }
        };
        let (from_pitch, to_pitch) = (pitch(&rows.from_pitch)?, pitch(&rows.to_pitch)?);
        Ok(Rows { count: rows.count.count(self.scope)?, width, from_pitch, to_pitch })
    }

    /// Shrinks `region` to the elements from the first row's start to the last row's end.
    fn fit_rows(&self, region: &mut Region, rows: Rows, pitch: usize) -> Result<()> {
        let needed = match rows.count.checked_sub(1).filter(|_| rows.width > 0) {
            Some(steps) => steps as u128 * pitch as u128 + rows.width as u128,
            None => 0,
        };
        let room = match self.is_runtimes_to_refuse(region) {
            true => usize::MAX / 4 / self.buffer(region).stride(),
            false => region.range.len(),
        };
        if needed > room as u128 {
            let message =
                format!("these rows span {needed} elements, and this has {}", region.range.len());
            let help = "check `rows`, `width` and the pitch";
            return refuse(Code::PlanLength, message, region, help);
        }
        region.range.end = region.range.start + needed as usize;
        Ok(())
    }

    pub fn fill(
        &self,
        buffer: &Field<BufferRef>,
        value: &Formula,
        blocking: &Option<Formula>,
    ) -> Result<Op> {
        let region = region(buffer, self.scope, self.must_fail)?;
        let bits = encode(self.buffer(&region).element, &value.value(self.scope)?, value.span())?;
        let filled = self.buffer(&region);
        if bits != 0 && (filled.is_pointer || filled.fields().next().is_some()) {
            let label = &filled.label;
            let message =
                format!("`{label}` holds structs or pointers, so it is filled only with 0");
            let help = "give it an `init`, or copy to it";
            return refuse(Code::PlanElementType, message, &region, help);
        }
        Ok(Op::Fill { region, bits, blocking: self.is_set(blocking)? })
    }
}
