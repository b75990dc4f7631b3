//! Reads and writes GPU binaries: AMD's code objects and bundles, NVIDIA's cubins, PTX and fatbins.

mod bundle;
mod code_object;
mod compression;
mod cubin;
mod cursor;
mod demangle;
pub mod elf;
mod elf_file;
mod error;
mod fatbin;
mod kernel_names;
mod limits;
mod load;
mod model;
mod pack;
mod ptx;
mod read;
#[cfg(test)]
pub mod tests;
mod types;

pub use cursor::{Cursor, Truncated};
pub use demangle::demangle;
pub use error::BinaryError;
pub use kernel_names::canonical_signature;
pub use limits::MAX_FILE_BYTES;
pub use load::image;
pub use model::{Binary, Entry, KernelInfo, Module};
pub use pack::{Packing, pack};
