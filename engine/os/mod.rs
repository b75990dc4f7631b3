//! The operating system as hipscen uses it: limited reads, atomic files, quoting and process trees.

pub mod atomic_file;
pub mod descendants;
#[cfg(test)]
pub mod generated;
pub mod input;
pub mod scratch;
pub mod shell;
mod stamp;
mod sync;

pub use atomic_file::real_path;
pub use descendants::Leader;
pub use input::{MAX_TOML_BYTES, separator_note};
pub use scratch::Folder;
pub use stamp::Stamp;
pub use sync::lock;
