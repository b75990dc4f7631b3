//! Queues of operations. One that holds any has a host thread to itself.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::error;
use super::grid::Grid;
use super::machine::Machine;
use super::memory::Region;
use super::module::Module;
use super::progress::{Counter, Mark};
use crate::device::{Error, ErrorKind, Rows};
use crate::sync::lock;

pub enum Operation {
    Wait(Mark),
    Copy { from: Region, to: Region, width: usize, rows: Rows },
    Fill { region: Region, pattern: Vec<u8>, bytes: usize },
    Launch { grid: Arc<Grid>, _module: Arc<Module> },
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    completed: Counter,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Operation>,
    submitted: u64,
    has_thread: bool,
}

impl Queue {
    /// When all that it holds now is done.
    pub fn end(&self) -> Mark {
        self.completed.mark(lock(&self.state).submitted)
    }

    pub fn push(self: &Arc<Self>, machine: &Arc<Machine>, next: Operation) -> Result<(), Error> {
        let mut state = lock(&self.state);
        if !state.has_thread {
            let (queue, owner) = (self.clone(), machine.clone());
            machine.pool.spawn(move || queue.drain(&owner)).map_err(|cause| {
                error(ErrorKind::Other, format!("cannot start a thread for a stream: {cause}"))
            })?;
            state.has_thread = true;
        }
        state.pending.push_back(next);
        state.submitted += 1;
        Ok(())
    }

    fn drain(&self, machine: &Arc<Machine>) {
        while let Some(operation) = self.pop() {
            if machine.progress.has_failed() || operation.run(machine).is_err() {
                // Other threads may still be running the module's code.
                return std::mem::forget(operation);
            }
            // Whoever sees it complete may expect its module and memory to be let go.
            drop(operation);
            machine.progress.advance(&self.completed, 1);
        }
    }

    fn pop(&self) -> Option<Operation> {
        let mut state = lock(&self.state);
        let next = state.pending.pop_front();
        state.has_thread = next.is_some();
        next
    }
}

impl Operation {
    /// Fails only with the device's fault.
    fn run(&self, machine: &Arc<Machine>) -> Result<(), Error> {
        match self {
            Self::Wait(mark) => machine.progress.wait(mark)?,
            // SAFETY: our memory was checked and is kept mapped. The caller vouches for the host's.
            Self::Copy { from, to, width, rows } => unsafe {
                for row in 0..rows.count {
                    let source = from.pointer().add(row * rows.from_pitch);
                    source.copy_to(to.pointer().add(row * rows.to_pitch), *width);
                }
            },
            // SAFETY: the region was checked and is kept mapped.
            Self::Fill { region, pattern, bytes } => unsafe {
                fill(region.pointer(), pattern, *bytes);
            },
            Self::Launch { grid, .. } => {
                grid.run(machine)?;
                machine.output.flush();
            }
        }
        Ok(())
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
