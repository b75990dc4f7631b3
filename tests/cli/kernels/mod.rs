//! How a kernel's source or binary becomes code that a device can run.

mod compile_errors;
mod coverage;
mod modules;
mod pgo;
mod sources;
mod vector_types;
