//! A case, device facts and kernel signatures to a DAG with its streams and events. No I/O.
//!
//! [`select`] gives the case its devices, [`resolve`] flattens it to a [`Scenario`], and once the
//! scenario's modules are compiled, [`Plan::new`] orders it.

mod arguments;
mod batches;
mod buffer;
mod checks;
mod clock;
mod data_file;
mod edges;
mod faults;
mod filler;
mod gauges;
mod graph;
mod hazards;
mod kept_pointers;
mod lifetime;
mod machine;
mod members;
mod npy;
mod outline;
mod overwritten;
mod pattern;
mod reach;
mod resolve;
mod scenario;
mod select;
mod self_comparison;
mod spelling;
mod streams;
mod timing;
mod unwritten;
mod uses;
mod values;

use std::io;
use std::path::Path;

pub use arguments::Argument;
pub use batches::Batch;
pub use buffer::*;
pub use checks::*;
pub use data_file::{DataFile, NamedFormat};
pub use filler::Filler;
pub use graph::{Node, Plan, StreamName, Wait};
pub use machine::{Allotment, Machine, MachineScope};
pub use outline::{Outline, OutlineEdge};
pub use pattern::Pattern;
pub use resolve::{Opening, Overrides, opening, resolve, units_ahead};
pub use scenario::*;
pub use select::{MAX_DEVICES, select};
pub use spelling::{misspellings, misspellings_in};
pub use timing::Timing;
pub use values::{Bounds, Random, Values, mix};

/// All that planning asks of the world beyond the spec.
pub trait Outside {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    fn size(&self, path: &Path) -> Option<u64>;

    fn is_folder(&self, path: &Path) -> bool;

    fn has_entry_point(&self, name: &str) -> bool;

    fn graphs_span_devices(&self) -> bool;

    fn has_tool(&self, program: &str) -> bool;

    /// The numbers of the version that the program reports.
    fn tool_version(&self, program: &str) -> Option<Vec<u64>>;
}

#[cfg(test)]
mod tests;
