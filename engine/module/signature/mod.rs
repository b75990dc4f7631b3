//! Learns the symbols and types of a module's kernels and variables, with any compiler.
//!
//! For each one, a *probe* is appended to the source: an empty kernel template whose mangled name
//! spells the types. So a single compile is enough:
//!
//! 1. Compile [`translation_unit`], after a prelude that defines `__global__`.
//! 2. If that fails, and the source is the cause, return [`rejection`] of the messages.
//! 3. Get each kernel's probe symbol, from the object with [`find`], or as the lowered name of the
//!    name expression [`probe`]. [`parameters`] reads it.

mod name;
mod parameters;
mod pointer;
mod unit;
mod variables;

pub use name::{address, validate};
pub use parameters::{among_ptx, find, parameters};
pub use pointer::{function_pointed_to, pointer};
pub use unit::{line_directive, probe, rejection, translation_unit};
pub use variables::{variable_of_binary, variables_in_elf, variables_in_ptx};

#[cfg(test)]
mod tests;
