//! The types of a module of kernels before and after compiling, for the main process and workers.
//!
//! A [`Compiler`] turns a [`Request`] into an [`Image`]. The compilers themselves are in `compile`;
//! here is what they share, and the folder in which `hipscen build` stores their images.

pub mod built;
mod compiler;
mod image;
mod request;
pub mod scan;
pub mod signature;
#[cfg(test)]
pub mod testing;

pub use compiler::{CompileError, Compiler, ErrorPlace, Scratch, places, search_path};
pub use image::*;
pub use request::{Profiling, Request, Source};
pub use scan::kernel_names;
pub use signature::line_directive;
