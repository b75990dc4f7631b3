//! What a compiler is asked for and what it makes of a module, as data that any process may hold.

mod depfile;
mod image;
mod messages;
mod names;
mod request;
mod scratch;
pub mod search_path;
pub mod signature;
#[cfg(test)]
pub mod testing;

pub use image::{
    Accesses, CountedFunction, Counters, Image, Kernel, Parameter, ParameterKind, Variable,
};
pub use messages::{ErrorPlace, places};
#[cfg(test)]
pub use names::tokens;
pub use names::{TOKEN, kernel_names};
pub use request::{CompileError, Compiler, Profiling, Request, Source};
pub use scratch::Scratch;
pub use signature::{function_pointed_to, line_directive, pointer, variable_of_binary};
