//! Source to a loadable image: compilers, their cache, and kernels' signatures.

mod built;
mod cache;
pub mod host;
mod installation;
mod offline;
pub mod profile;
mod rtc;

pub use built::{Built, BuiltError, BuiltKey};
pub use cache::{Cache, headers_of, inputs_of};
#[cfg(test)]
pub use host::Toolchain;
pub use host::{HostCompiler, NoToolchain, VARIABLE_PADDING};
pub use offline::{NVCC_HEADERS, NoCompiler, Offline, ROCM_HEADERS};
pub use profile::{Clang, NoClang, Profiler};
pub use rtc::{PRINTF_COUNTER, Rtc};
