//! GPU binaries: code objects, offload bundles, cubins, PTX and fatbins, read and written.

mod bundle;
mod bytes;
mod code_object;
mod compression;
mod cubin;
mod demangle;
pub mod elf;
mod error;
mod fatbin;
mod limits;
mod load;
mod model;
mod naming;
mod pack;
mod ptx;
mod read;
mod types;

pub use demangle::demangle;
pub use error::BinaryError;
pub use limits::MAX_FILE_BYTES;
pub use load::image;
pub use model::{Binary, Entry, KernelInfo, Module};
pub use naming::canonical_signature;
pub use pack::{Packing, pack};

#[cfg(test)]
pub mod tests;
