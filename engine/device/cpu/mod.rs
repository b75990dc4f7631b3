//! The CPU device: kernels that the system's C++ compiler has built, run on the host's cores.
//!
//! Each of its folders uses only those before it: `common`, `sanitizer`, `threads`, `runtime`.

mod common;
mod runtime;
mod sanitizer;
#[cfg(test)]
mod tests;
mod threads;

pub use runtime::Cpu;
