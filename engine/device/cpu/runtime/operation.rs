//! The units of work in streams and graphs. An operation's arguments are checked when it is made.

use std::sync::Arc;
use std::time::Instant;

use super::event::Time;
use super::graph::Replay;
use super::memory::{Memory, Region};
use super::module::{Function, Module};
use crate::device::cpu::sanitizer::Sanitizer;
use crate::device::cpu::threads::{Grid, PhysicalCpu, SyncPoint};
use crate::device::{Address, Error, Launch, Rows, Transfer};

pub enum Operation {
    Wait(SyncPoint),
    Copy { from: Region, to: Region, width: usize, rows: Rows },
    Fill { region: Region, pattern: Vec<u8>, bytes: usize },
    Launch { grid: Box<Grid>, _module: Arc<Module> },
    TakeTime(Time),
    Replay(Arc<Replay>),
}

impl Operation {
    /// Checks a copy's arguments and makes its operation, or `None` if there is nothing to copy.
    pub fn copy(
        memory: &Memory,
        transfer: &Transfer,
        rows: Option<Rows>,
    ) -> Result<Option<Self>, Error> {
        let width = transfer.bytes;
        let rows = rows.unwrap_or(Rows { count: 1, from_pitch: width, to_pitch: width });
        if width == 0 || rows.count == 0 {
            return Ok(None);
        }
        if width > rows.from_pitch.min(rows.to_pitch) {
            return Err(Error::invalid("a copy's rows are wider than their pitch"));
        }
        let span = |pitch: usize| pitch.saturating_mul(rows.count - 1).saturating_add(width);
        let from = memory.side(transfer.from, span(rows.from_pitch))?;
        let to = memory.side(transfer.to, span(rows.to_pitch))?;
        Ok(Some(Self::Copy { from, to, width, rows }))
    }

    pub fn fill(
        memory: &Memory,
        address: Address,
        pattern: &[u8],
        count: usize,
    ) -> Result<Self, Error> {
        if !matches!(pattern.len(), 1 | 2 | 4) {
            return Err(Error::invalid("a fill's pattern has 1, 2 or 4 bytes"));
        }
        let bytes = count.saturating_mul(pattern.len());
        let region = memory.region(address, bytes)?;
        Ok(Self::Fill { region, pattern: pattern.to_vec(), bytes })
    }

    pub fn launch(function: &Function, launch: &Launch) -> Result<Self, Error> {
        let grid = Grid::new(function.code.clone(), launch)
            .map_err(|refusal| Error { tag: Some(launch.tag), ..refusal })?;
        Ok(Self::Launch { grid: Box::new(grid), _module: function.module.clone() })
    }

    /// Does the work on this thread. It fails only if a kernel on the device has faulted.
    pub fn run(&self, physical: &Arc<PhysicalCpu>) -> Result<(), Error> {
        physical.sanitizer().inspect(|sanitizer| self.update_sanitizer(sanitizer));
        match self {
            Self::Wait(point) => physical.progress.wait(point)?,
            // SAFETY: `Memory::side` checked every row, and the regions keep them mapped. The
            // caller of `Device::copy` vouches for pageable memory. `copy_to` allows overlap.
            Self::Copy { from, to, width, rows } => unsafe {
                for row in 0..rows.count {
                    let source = from.pointer().add(row * rows.from_pitch);
                    source.copy_to(to.pointer().add(row * rows.to_pitch), *width);
                }
            },
            // SAFETY: `Memory::region` checked the bytes, and the region keeps them mapped.
            Self::Fill { region, pattern, bytes } => unsafe {
                fill(region.pointer(), pattern, *bytes);
            },
            Self::Launch { grid, .. } => {
                Arc::new(grid.restarted()).run(physical)?;
                physical.output.flush();
            }
            Self::TakeTime(time) => _ = time.set(Instant::now()),
            Self::Replay(replay) => replay.run(physical)?,
        }
        Ok(())
    }

    fn update_sanitizer(&self, sanitizer: &Sanitizer) {
        match self {
            Self::Copy { from, to, width, rows } => (0..rows.count).for_each(|row| {
                let source = from.pointer().addr() + row * rows.from_pitch;
                sanitizer.copy(source, to.pointer().addr() + row * rows.to_pitch, *width);
            }),
            Self::Fill { region, bytes, .. } => {
                sanitizer.mark_written(region.pointer().addr(), *bytes)
            }
            _ => {}
        }
    }
}

/// Repeats `pattern` by copying what is already written, in pieces that stay in the cache.
///
/// # Safety
/// `bytes`, a multiple of the pattern's length, can be written at `start`.
unsafe fn fill(start: *mut u8, pattern: &[u8], bytes: usize) {
    const MAX_PIECE: usize = 16 << 10;
    let mut filled = pattern.len().min(bytes);
    // SAFETY: every piece is within the bytes, and lies after the part that it is copied from.
    unsafe {
        start.copy_from_nonoverlapping(pattern.as_ptr(), filled);
        while filled < bytes {
            let piece = filled.min(MAX_PIECE).min(bytes - filled);
            start.add(filled).copy_from_nonoverlapping(start, piece);
            filled += piece;
        }
    }
}
