//! Source to a loadable image: compilers, their cache, and kernels' signatures.

mod image;
mod request;

pub use image::{Image, Kernel, Parameter, ParameterKind};
pub use request::{CompileError, Compiler, Request, Source};
