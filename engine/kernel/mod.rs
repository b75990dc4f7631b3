//! Source to a loadable image: compilers, their cache, and kernels' signatures.

pub mod binary;
mod cache;
pub mod elf;
pub mod host;
mod image;
mod messages;
mod names;
mod request;
mod rtc;
pub mod signature;
#[cfg(test)]
mod testing;

pub use cache::Cache;
pub use image::{Image, Kernel, Parameter, ParameterKind};
pub use messages::places;
pub use names::kernel_names;
pub use request::{CompileError, Compiler, Request, Source};
pub use rtc::{PRINTF_COUNTER, Rtc};
