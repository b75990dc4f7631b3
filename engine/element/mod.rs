//! The element types of buffers, and the data files that hold their values.

mod data_file;
mod npy;
mod types;

pub use data_file::{DataFile, NamedFormat};
pub use npy::header as npy_header;
pub use types::{ElementKind, ElementType, WideType, word};
