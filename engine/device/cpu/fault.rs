//! How a kernel dies.

use std::fmt;
use std::sync::Arc;

use crate::device::{Error, ErrorKind};

/// A kernel's death. A signal handler makes these, so making one allocates nothing.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kernel: Arc<str>,
    pub tag: usize,
    pub block_index: [u32; 3],
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The processor gives no address for one that is malformed or misaligned.
    BadAccess(Option<usize>),
    StackOverflow,
    Division,
    Trap,
    Abort,
    /// With the expression and its place.
    Assertion(String),
    /// The host refused a stack for one of the block's threads.
    NoStack,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BadAccess(Some(address)) => write!(f, "memory fault at address {address:#x}"),
            Self::BadAccess(None) => write!(f, "memory fault at a wild or misaligned address"),
            Self::StackOverflow => write!(f, "memory fault by stack overflow"),
            Self::Division => write!(f, "trap on an integer division by zero, or its overflow"),
            Self::Trap => write!(f, "trap or illegal instruction"),
            Self::Abort => write!(f, "trap by abort()"),
            Self::Assertion(text) => f.write_str(text),
            Self::NoStack => write!(f, "out of memory for the threads' stacks"),
        }
    }
}

impl From<&Fault> for Error {
    fn from(Fault { kernel, tag, block_index: [x, y, z], cause }: &Fault) -> Self {
        let kind = match cause {
            Cause::BadAccess(_) | Cause::StackOverflow => ErrorKind::MemoryFault,
            Cause::Division | Cause::Trap | Cause::Abort | Cause::NoStack => ErrorKind::Trap,
            Cause::Assertion(_) => ErrorKind::Assert,
        };
        let message = format!("{cause}, in block ({x}, {y}, {z}) of kernel `{kernel}`");
        Self { kind, vendor_name: None, message, tag: Some(*tag) }
    }
}
