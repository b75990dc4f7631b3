//! A case, device facts and kernel signatures to a DAG with its streams and events. No I/O.
//!
//! [`select`] gives the case its devices, [`resolve`] flattens it to a [`Scenario`], and once the
//! scenario's modules are compiled, [`Plan::new`] orders it.

mod arguments;
mod batches;
mod clock;
mod edges;
mod faults;
mod graph;
mod hazards;
mod kept_pointers;
mod lifetime;
mod measurements;
mod members;
mod overwritten;
mod self_comparison;
mod streams;
mod timing;
mod unwritten;
mod view;

use std::io;
use std::path::Path;

pub use arguments::Argument;
pub use batches::Batch;
pub use graph::{Node, Plan, StreamName, Wait};
pub use timing::Timing;
pub use view::{Outline, OutlineEdge};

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
