//! The CPU device's runtime: logical devices, streams, events, graphs, memory and modules.
//!
//! Each stream that has work gets a host thread, so the operating system keeps them all moving.

mod backend;
mod device;
mod event;
mod graph;
mod memory;
mod module;
mod operation;
mod stream;

pub use backend::Cpu;
#[cfg(test)]
pub use device::{CpuDevice, Stream};
