//! A built suite on disk. `compile::built` decides what goes into one and what may be taken out.

mod error;
mod folder;
pub mod format;

pub use error::BuiltError;
pub use folder::BuiltFolder;
