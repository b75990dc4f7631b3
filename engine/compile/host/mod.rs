//! The CPU device's compiler: the system's C++ compiler, with headers that supply the kernel
//! language. It makes a shared library with one entry function for each kernel.

mod compiler;
mod core_only;
mod lockstep;
mod sanitize;
#[cfg(test)]
mod tests;
pub mod toolchain;

pub use compiler::HostCompiler;
pub use sanitize::VARIABLE_PADDING;
pub use toolchain::{NoToolchain, Toolchain};
