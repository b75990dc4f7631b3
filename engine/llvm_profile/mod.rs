//! Counters to the counts of lines, functions and branches, by LLVM's coverage mapping.

mod bytes;
mod fields;
pub mod indexed;
mod lines;
mod mapping;
mod query;
pub mod raw_mapping;
mod record;
pub mod records;
mod sections;
mod text;
mod totals;

pub use bytes::{Cursor, digest, push_leb128};
pub use indexed::HASH_MASK;
pub use mapping::Mapping;
pub use query::Unknown;
pub use raw_mapping::{Function, relocate};
pub use records::{Record, Unusable, contents};
pub use text::Profile;
pub use totals::{Branch, Coverage, FileCoverage};

#[cfg(test)]
mod tests;
