//! How a runtime fails, in terms that all vendors share.

use serde::{Deserialize, Serialize};

/// A failure as a spec's `error` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    OutOfMemory,
    /// Any refused grid or block.
    InvalidLaunch,
    InvalidValue,
    InvalidImage,
    NoBinary,
    NotSupported,
    MemoryFault,
    Assert,
    /// A kernel died in another way: a trap, an illegal instruction.
    Trap,
    /// Printed text may have been dropped.
    OutputLost,
    /// The backend or the device has no such facility at all, so nothing was tested.
    Lacking,
    Other,
}

impl ErrorKind {
    /// Whether the device is beyond use in this process.
    pub fn is_fatal(self) -> bool {
        matches!(self, Self::MemoryFault | Self::Assert | Self::Trap)
    }
}

/// A call that failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The vendor's own name for it: `hipErrorInvalidValue`, `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub vendor_name: Option<String>,
    /// What happened, with the call and the vendor's name where there are such.
    pub message: String,
    /// The launch that caused it, if known.
    pub tag: Option<usize>,
}

impl Error {
    /// One that we found ourselves, and so has no vendor's name.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, vendor_name: None, message: message.into(), tag: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidValue, message)
    }

    pub fn lacking(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Lacking, message)
    }
}

/// Why a backend or its compiler cannot be used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Unavailable {
    /// Whether it is here and should work. `auto` passes over one that is merely absent.
    pub broken: bool,
    pub reason: String,
    /// The next step for the user.
    pub help: String,
}
