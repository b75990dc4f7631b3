//! The CPU device: kernels that the system's C++ compiler has built, run on the host's cores.
//!
//! Each stream with work has a host thread, so the operating system keeps them all moving. A launch
//! borrows more threads for its blocks, and a block's threads take turns on one of them.

mod abi;
mod backend;
mod block;
mod device;
mod event;
mod exchange;
mod fault;
mod graph;
mod grid;
mod grid_sync;
mod heap;
mod kernel;
mod lanes;
mod machine;
mod mapping;
mod memory;
mod module;
mod operation;
mod output;
mod pool;
mod progress;
mod sanitize;
mod signals;
mod spin;
mod stacks;
mod stream;
#[cfg(test)]
mod tests;
mod thread;
mod warp;

pub use backend::Cpu;
