//! LLVM's coverage mappings and profiles, and the counts of lines and branches that they give.
//!
//! A mapping says which region of the source each counter counts. [`Sections`] and [`RawRegions`]
//! read and write one, [`Mapping`] interprets it, and [`Coverage`] adds up the counts. A profile
//! holds the counters' values: [`profile`] reads one that a user gives; a run writes a [`Profile`].

mod encoding;
pub mod indexed;
mod lines;
mod mapping;
pub mod profile;
mod query;
mod raw_regions;
mod regions;
mod sections;
#[cfg(test)]
mod tests;
mod text;
mod totals;

pub use encoding::digest;
pub use lines::Place;
pub use mapping::Mapping;
pub use query::Unknown;
pub use raw_regions::{RawKind, RawRegion, RawRegions};
pub use sections::{MappedFunction, Sections};
pub use text::Profile;
pub use totals::{Branch, Coverage, FileCoverage};
