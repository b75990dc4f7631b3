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

/// Why there is no image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum CompileError {
    /// The compiler's own error on the source, and no other failure.
    #[error("{messages}")]
    Rejected { messages: String },
    /// The source is fine, but these entries of `Request::kernels` name no one kernel in it.
    /// An index past the kernels is a variable's.
    #[error("{messages}")]
    UnknownKernels { indices: Vec<usize>, messages: String },
    /// A header is missing, or an option is refused: the module's mistake, but not its source's.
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
    /// Its name and version, for a report. Asking may run it.
    fn version(&self) -> String;

    /// The files that make up this compiler. A rebuilt compiler keeps its version, but not these.
    fn files(&self) -> Vec<PathBuf>;

    /// All else that shapes its output and is not in a request: built-in headers, fixed flags,
    /// and the environment variables that it reads.
    fn settings(&self) -> Vec<String>;

    /// The folders that it searches for headers by itself. A relative one starts at the source's.
    /// `None` if they are unknown, or if its own flags read other files: nothing is then cached.
    fn folders(&self) -> Option<Vec<PathBuf>> {
        Some(Vec::new())
    }

    /// Compiles `request`, and lists the headers that it is known to have read.
    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError>;
}
