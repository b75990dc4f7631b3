//! The traits through which a case uses a device, and the backends that implement them.
//!
//! The files here load no GPU runtime and know nothing of specs. The backends are in sub-folders,
//! which only a worker (a child process that runs cases) uses.

mod abort;
mod backend;
mod call;
pub mod cpu;
mod error;
mod exit;
mod facts;
mod finding;
pub mod gpu;
mod graph;
pub mod offload;
#[cfg(test)]
mod tests;

pub use abort::explain_abort;
pub use backend::{
    Address, Backend, Device, Extent, Launch, Limit, MemoryKind, POISON_BYTE, Place, Rows,
    StreamKind, Transfer,
};
pub use call::{Call, CallArgument};
pub use error::{Error, ErrorKind, Unavailable};
pub use facts::{DeviceFacts, PROPERTY_NAMES, Properties, Property, RuntimeFacts, SETTING_NAMES};
pub use finding::{Bug, Finding, Line};
pub use graph::{GraphError, GraphNode, Work};
