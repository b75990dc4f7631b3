//! Runs a launch's blocks, warps and threads.
//!
//! Blocks are shared among host threads. All of a block's threads run on one host thread, as fibers
//! that switch when they wait.

mod block;
mod exchange;
mod fiber;
mod grid;
mod grid_sync;
mod heap;
mod kernel;
mod mapping;
mod output;
mod physical;
mod pool;
mod progress;
mod spin;
mod stacks;
mod warp;

pub use grid::{Grid, MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS};
pub use heap::Heap;
pub use kernel::{KernelCode, SharedMemory};
pub use mapping::Mapper;
pub use output::unbuffer_c_stdout;
pub use physical::PhysicalCpu;
pub use progress::{Counter, SyncPoint};
pub use stacks::USABLE_STACK_BYTES;
