//! Orders a scenario's actions into a DAG, and gives each a stream and its waits. Does no I/O.
//!
//! [`Plan::new`] runs the stages. It needs the compiled modules, because kernels' signatures say
//! which buffers a launch may write.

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

pub use arguments::Argument;
pub use batches::Batch;
use graph::{Graph, Stream};
pub use graph::{Node, Plan, StreamName, Wait};
pub use timing::Timing;
pub use view::{EdgeView, PlanView};

#[cfg(test)]
mod tests;
