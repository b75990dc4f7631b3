//! What the runtime, the threads and the sanitizer all use. It uses none of them.

pub mod abi;
mod fault;
mod lanes;
pub mod signals;

pub use fault::{Cause, Fault};
pub use lanes::{Lanes, each, filter};
