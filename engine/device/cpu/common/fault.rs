//! The ways in which a kernel dies on the CPU device, and the error that each becomes.

use std::sync::Arc;

use crate::device::{Error, ErrorKind};

/// Where and why a kernel died. The signal handler makes these, so making one must not allocate.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kernel: Arc<str>,
    pub tag: usize,
    pub block_index: [u32; 3],
    pub cause: Cause,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Cause {
    #[error("memory fault at address {0:#x}")]
    BadAccess(usize),
    /// The processor gives no address for an access that is malformed or misaligned.
    #[error("memory fault at a wild or misaligned address")]
    WildAccess,
    #[error("memory fault by stack overflow")]
    StackOverflow,
    #[error("memory fault by freeing {0:#x}, which the heap has not given out")]
    BadFree(u64),
    #[error("trap on an integer division by zero, or its overflow")]
    Division,
    #[error("trap or illegal instruction")]
    Trap,
    #[error("trap by abort()")]
    Abort,
    #[error("{0}")]
    Assertion(String),
    #[error("out of memory for the threads' stacks")]
    NoStack,
    #[error("lane {lane} of warp {warp} is not in its own mask {mask:#x}{}",
        if *.lane < 32 { "" } else { " (is it written for `--warp-size 32`?)" })]
    NotInMask { warp: usize, lane: usize, mask: u64 },
    #[error(
        "deadlock: lanes {waiting:#x} of warp {warp} wait at a warp operation for lanes \
        {absent:#x}, which wait elsewhere"
    )]
    AbsentLanes { warp: usize, waiting: u64, absent: u64 },
    #[error("deadlock: only some of the grid gets to a grid sync")]
    SplitGrid,
    #[error("trap on a grid sync in a launch without `cooperative = true`")]
    NotCooperative,
    #[error("the sanitizer follows up to 2^32 blocks in a case")]
    TooManyBlocks,
}

impl From<&Fault> for Error {
    fn from(Fault { kernel, tag, block_index: [x, y, z], cause }: &Fault) -> Self {
        let kind = match cause {
            Cause::BadAccess(_) | Cause::WildAccess | Cause::StackOverflow | Cause::BadFree(_) => {
                ErrorKind::MemoryFault
            }
            Cause::Division | Cause::Trap | Cause::Abort | Cause::NoStack => ErrorKind::Trap,
            Cause::NotInMask { .. } | Cause::AbsentLanes { .. } => ErrorKind::Trap,
            Cause::SplitGrid | Cause::NotCooperative | Cause::TooManyBlocks => ErrorKind::Trap,
            Cause::Assertion(_) => ErrorKind::Assert,
        };
        let message = format!("{cause}, in block ({x}, {y}, {z}) of kernel `{kernel}`");
        Self { tag: Some(*tag), ..Self::new(kind, message) }
    }
}
