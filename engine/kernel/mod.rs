//! Source to a loadable image: compilers, their cache, and kernels' signatures.

pub mod binary;
mod built;
mod cache;
mod depfile;
pub mod elf;
pub mod host;
mod image;
mod intrinsics;
mod messages;
mod names;
mod numbers;
mod offline;
mod profile;
mod request;
mod rtc;
mod scratch;
mod search_path;
pub mod signature;
mod source;
mod standalone;
mod target;
#[cfg(test)]
pub mod testing;
mod verdict;
mod warps;

pub use built::{Built, BuiltError, BuiltKey};
pub use cache::{Cache, Stamp, headers_of, inputs_of};
pub use image::{
    Accesses, CountedFunction, Counters, Image, Kernel, Parameter, ParameterKind, Variable,
};
pub use messages::{ErrorPlace, places};
pub use names::kernel_names;
pub use offline::{NoCompiler, Offline};
pub use profile::{Clang, NoClang, Profiler};
pub use request::{CompileError, Compiler, Profiling, Request, Source};
pub use rtc::{PRINTF_COUNTER, Rtc};
pub use source::{Declared, Definition, ForeignHeader, TemplateParameter, survey};
pub use standalone::{Standalone, identifiers, macro_names};
pub use target::{cpu_target, is_cpu, is_generic, warp_size};
pub use verdict::lacks_a_file;
