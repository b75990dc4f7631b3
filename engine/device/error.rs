//! How a runtime fails, in terms that all vendors share.

use serde::{Deserialize, Serialize};

/// The class of a failure. A spec's `error` can expect most of these by a portable name.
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
    /// Whether this process can no longer use the device.
    pub fn is_fatal(self) -> bool {
        matches!(self, Self::MemoryFault | Self::Assert | Self::Trap)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The vendor's own name for it: `hipErrorInvalidValue`, `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub vendor_name: Option<String>,
    /// What happened. It names the call and the vendor's error, if there are any.
    pub message: String,
    /// The caller's number (`Launch::tag`) for the launch that caused the error, if that is known.
    pub tag: Option<usize>,
}

impl Error {
    /// An error that hipscen found itself, and that therefore has no vendor's name.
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
    /// True if it is installed but fails, and false if absent. `--backend auto` skips the absent.
    pub broken: bool,
    pub reason: String,
    /// The next step for the user.
    pub help: String,
}
