//! The backend trait and its implementations. They are thin, and know nothing of specs.

mod backend;
mod cpu;
mod driver;
mod error;
mod facts;

pub use backend::{Address, Backend, Device, Launch, MemoryKind, Place, StreamKind, Transfer};
pub use cpu::Cpu;
pub use driver::{Driver, explain_abort};
pub use error::{Error, ErrorKind, Unavailable};
pub use facts::{DeviceFacts, RuntimeFacts};
