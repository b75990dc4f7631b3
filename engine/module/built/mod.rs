//! Stores the modules that `hipscen build` compiles. `compile::built` decides which to save or use.

mod error;
mod folder;
pub mod format;

pub use error::BuiltError;
pub use folder::BuiltFolder;
