//! What a compiler is asked to compile: a module's source, options, kernels and target.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::CompileError;
use crate::target::{Dialect, Target, Vendor};

/// A module's text, and the file that messages and `#include "..."` treat it as coming from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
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
    /// Whether to instrument the code for the CPU device's sanitizer.
    pub sanitize: bool,
}

/// Coverage and profile-guided optimisation. Both are off by default.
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
}

impl Request {
    /// Fails unless the target is a single one of `vendor`'s. A compiler would accept a list too.
    pub fn check_target(&self, vendor: Vendor) -> Result<(), CompileError> {
        let refusal =
            || CompileError::Broken(format!("`{}` is not an {vendor} target", self.target));
        self.target.is_one_of(vendor).then_some(()).ok_or_else(refusal)
    }

    /// How many probes (generated kernels whose names spell types: see [`super::signature`]) the
    /// compile has. There is one for each kernel, and then one for each variable.
    pub fn probe_count(&self) -> usize {
        self.kernels.len() + self.variables.len()
    }
}
