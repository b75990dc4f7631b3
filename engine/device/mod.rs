//! The backend trait and its implementations. They are thin, and know nothing of specs.

mod backend;
mod call;
mod cpu;
mod driver;
mod error;
mod exit;
mod facts;
mod finding;
mod graph;
mod offload;
#[cfg(test)]
mod tests;

pub use backend::{
    Address, Backend, Device, Extent, Launch, Limit, MemoryKind, POISON_BYTE, Place, Rows,
    StreamKind, Transfer,
};
pub use call::{Call, CallArgument};
pub use cpu::Cpu;
pub use driver::{Driver, explain_abort, runtime_compiler};
pub use error::{Error, ErrorKind, Unavailable};
pub use facts::{DeviceFacts, PROPERTY_NAMES, Properties, Property, RuntimeFacts, SETTING_NAMES};
pub use finding::{Bug, Finding, Line};
pub use graph::{GraphError, GraphNode, Work};
pub use offload::Offload;
