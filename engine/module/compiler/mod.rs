//! The trait that every compiler implements, its errors, and the tools for running one.

mod depfile;
mod messages;
mod scratch;
pub mod search_path;

use std::path::PathBuf;

pub use messages::{ErrorPlace, places};
pub use scratch::Scratch;
use serde::{Deserialize, Serialize};

use super::{Image, Request};

/// Why a compile gave no image (compiled module).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum CompileError {
    /// The compiler reported an error in the source. No other failure is a rejection.
    #[error("{messages}")]
    Rejected { messages: String },
    /// The source is fine, but these entries of `Request::kernels` match no kernel, or several. An
    /// index past the last kernel counts on into `Request::variables`.
    #[error("{messages}")]
    UnknownKernels { indices: Vec<usize>, messages: String },
    /// A header is missing or an option is refused, so the fault is in the module's settings.
    #[error("{messages}")]
    Misconfigured { messages: String },
    /// The compiler could not be run, died, lacked a file of its own, refused the target, or made
    /// something unreadable.
    #[error("{0}")]
    Broken(String),
    /// Code that would run uses something that the CPU device lacks.
    #[error("{}:{line}: the CPU device cannot run {what}", file.display())]
    Unsupported { what: String, file: PathBuf, line: usize },
    /// The source compiles, but not with counters or a profile.
    #[error("{0}")]
    Unprofilable(String),
    /// The profile cannot be read, or is not of this source.
    #[error("{0}")]
    Profile(String),
}

/// Turns source into an image for one kind of device.
pub trait Compiler: Send + Sync {
    /// The compiler's name and version, for a report. This may run the compiler.
    fn version(&self) -> String;

    /// The compiler's own files. The cache watches them, as a rebuild may not change its version.
    fn files(&self) -> Vec<PathBuf>;

    /// Everything outside a request that affects the output, for the cache's key: built-in headers,
    /// fixed flags, and the environment variables that the compiler reads.
    fn settings(&self) -> Vec<String>;

    /// The compiler's own header folders; a relative one starts at the source's folder. `None`,
    /// which turns the cache off, if they are unknown or the compiler's flags read other files.
    fn folders(&self) -> Option<Vec<PathBuf>> {
        Some(Vec::new())
    }

    /// Compiles `request`, and lists the headers that it is known to have read.
    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError>;
}
