//! What a compiler is asked for, and how it can fail.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::image::Image;
use crate::target::{Dialect, Target, Vendor};

/// The text of a module, and the place that messages and `#include "..."` take it to be from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Source {
    pub text: String,
    /// The absolute path of the kernel file, or of the spec for inline code.
    pub path: PathBuf,
    /// The line of `path` that `text` starts on, counting from 1.
    pub first_line: usize,
}

impl Source {
    pub fn dialect(&self) -> Dialect {
        Dialect::of(&self.path, &self.text)
    }

    /// Where quoted includes and the relative paths in options start from.
    pub fn folder(&self) -> &Path {
        self.path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("/"))
    }
}

/// One module to compile for one architecture.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Request {
    pub source: Source,
    /// Absolute paths.
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    pub options: Vec<String>,
    /// Distinct kernels as C++ names them: `ops::square<float>`, or `scale(float*, int)`.
    pub kernels: Vec<String>,
    /// Distinct `__device__` and `__constant__` variables, as C++ names them.
    pub variables: Vec<String>,
    /// Globs of the headers to treat as empty, by their names in `#include`.
    pub skip_includes: Vec<String>,
    /// The device's whole target: `gfx942:sramecc+:xnack-`, `sm_90`, `cpu`.
    pub target: Target,
    /// Whether the image should come with its generated code as text.
    pub assembly: bool,
    pub profiling: Profiling,
    /// Whether the CPU device's sanitizer is to check it.
    pub sanitize: bool,
}

/// What a compile does about profiles. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Profiling {
    /// Whether the image counts how often each region of the source runs.
    pub coverage: bool,
    /// The absolute path of a profile to optimise by.
    pub profile: Option<PathBuf>,
}

impl Profiling {
    pub fn is_on(&self) -> bool {
        *self != Self::default()
    }

    /// Stands for what is in the profile. An unreadable one is like an empty one: neither compiles.
    pub fn profile_hash(&self) -> Option<String> {
        let contents = crate::llvm_profile::contents(self.profile.as_ref()?).unwrap_or_default();
        Some(blake3::hash(&contents).to_string())
    }
}

impl Request {
    /// Refuses a target that is not exactly one of `vendor`'s, before a compiler takes it for more.
    pub fn check_target(&self, vendor: Vendor) -> Result<(), CompileError> {
        let refusal =
            || CompileError::Broken(format!("`{}` is not an {vendor} target", self.target));
        self.target.is_one_of(vendor).then_some(()).ok_or_else(refusal)
    }

    /// The kernels are numbered first, and then the variables.
    pub fn probe_count(&self) -> usize {
        self.kernels.len() + self.variables.len()
    }
}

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
