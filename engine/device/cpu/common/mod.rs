//! Types and signal handling that the CPU device's `runtime`, `threads` and `sanitizer` all share.

pub mod abi;
mod fault;
mod lanes;
pub mod signals;

pub use fault::{Cause, Fault};
pub use lanes::{Lanes, each, filter};
