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
    /// `free` was given this.
    BadFree(u64),
    NotInMask {
        warp: usize,
        lane: usize,
        mask: u64,
    },
    /// No thread can go on, and these lanes wait for others of their warp.
    AbsentLanes {
        warp: usize,
        waiting: u64,
        absent: u64,
    },
    /// Some threads wait at a grid sync, and others elsewhere or not at all.
    SplitGrid,
    NotCooperative,
    TooManyBlocks,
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
            Self::BadFree(address) => {
                write!(f, "memory fault by freeing {address:#x}, which the heap has not given out")
            }
            Self::NotInMask { warp, lane, mask } => {
                let hint = if *lane < 32 { "" } else { " (is it written for `--warp-size 32`?)" };
                write!(f, "lane {lane} of warp {warp} is not in its own mask {mask:#x}{hint}")
            }
            Self::AbsentLanes { warp, waiting, absent } => write!(
                f,
                "deadlock: lanes {waiting:#x} of warp {warp} wait at a warp operation for lanes \
                 {absent:#x}, which wait elsewhere"
            ),
            Self::SplitGrid => write!(f, "deadlock: only some of the grid gets to a grid sync"),
            Self::TooManyBlocks => write!(f, "the sanitizer follows up to 2^32 blocks in a case"),
            Self::NotCooperative => {
                write!(f, "trap on a grid sync in a launch without `cooperative = true`")
            }
        }
    }
}

impl From<&Fault> for Error {
    fn from(Fault { kernel, tag, block_index: [x, y, z], cause }: &Fault) -> Self {
        let kind = match cause {
            Cause::BadAccess(_) | Cause::StackOverflow | Cause::BadFree(_) => {
                ErrorKind::MemoryFault
            }
            Cause::Division | Cause::Trap | Cause::Abort | Cause::NoStack => ErrorKind::Trap,
            Cause::NotInMask { .. } | Cause::AbsentLanes { .. } => ErrorKind::Trap,
            Cause::SplitGrid | Cause::NotCooperative | Cause::TooManyBlocks => ErrorKind::Trap,
            Cause::Assertion(_) => ErrorKind::Assert,
        };
        let message = format!("{cause}, in block ({x}, {y}, {z}) of kernel `{kernel}`");
        Self { kind, vendor_name: None, message, tag: Some(*tag) }
    }
}
