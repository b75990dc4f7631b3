//! What the runtime, the threads and the sanitizer all use. It uses none of them.

pub mod abi;
pub mod fault;
pub mod lanes;
pub mod signals;
