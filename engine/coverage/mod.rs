//! Counters to the counts of lines, functions and branches, by LLVM's coverage mapping.

mod fields;
mod lines;
mod mapping;
mod query;
mod record;
mod sections;
mod totals;

pub use mapping::Mapping;
pub use query::Unknown;
pub use totals::{Branch, Coverage, FileCoverage};

#[cfg(test)]
mod tests;
