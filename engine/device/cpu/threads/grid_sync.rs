//! The barrier among the blocks of a cooperative launch.

use std::sync::Mutex;

use super::progress::{Counter, Progress};
use crate::device::cpu::common::Cause;
use crate::os::lock;

pub struct GridSync {
    blocks: u64,
    state: Mutex<State>,
    rounds: Counter,
}

#[derive(Default)]
struct State {
    /// How many blocks have arrived, in all syncs of the launch together.
    arrivals: u64,
    has_any_block_ended: bool,
}

impl GridSync {
    pub fn new(blocks: u64) -> Self {
        Self { blocks, state: Mutex::default(), rounds: Counter::default() }
    }

    /// Returns when every block has arrived, or when the device has failed.
    pub fn wait(&self, progress: &Progress) -> Result<(), Cause> {
        let mut state = lock(&self.state);
        if state.has_any_block_ended {
            return Err(Cause::SplitGrid);
        }
        state.arrivals += 1;
        let arrivals = state.arrivals;
        drop(state);
        if arrivals.is_multiple_of(self.blocks) {
            progress.advance(&self.rounds, 1);
        }
        _ = progress.wait(&self.rounds.at(arrivals.div_ceil(self.blocks)));
        Ok(())
    }

    /// Notes that a block has ended. Any block that waits at the sync, now or later, is deadlocked.
    pub fn leave(&self) -> Result<(), Cause> {
        let mut state = lock(&self.state);
        state.has_any_block_ended = true;
        if state.arrivals.is_multiple_of(self.blocks) { Ok(()) } else { Err(Cause::SplitGrid) }
    }
}
