//! The temporary folder of one compile, with the built-in files in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

/// Each file's path in the folder, and its text.
pub const BUILT_IN: &[(&str, &str)] = embedded![
    "exports.map",
    "include/hip/hip_runtime.h",
    "include/hipscen/abi.h",
    "include/hipscen/atomics.h",
    "include/hipscen/language.h",
    "include/hipscen/maths.h",
    "include/hipscen/output.h",
    "include/hipscen/threads.h",
    "include/hipscen/unsupported.h",
];

/// Alone in its folder, which `#include "..."` searches before the user's.
pub const UNIT: &str = "unit/hipscen_module.cpp";

/// Removed when dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn with_unit(unit: &str) -> io::Result<Self> {
        let scratch = Self(tempfile::Builder::new().prefix("hipscen-").tempdir()?);
        for (name, text) in BUILT_IN.iter().chain([&(UNIT, unit)]) {
            let path = scratch.file(name);
            fs::create_dir_all(path.parent().unwrap_or(scratch.root()))?;
            fs::write(path, text)?;
        }
        Ok(scratch)
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// `messages` without this folder's name, which differs each time and is gone when they are read.
    pub fn anonymize(&self, messages: &str) -> String {
        messages.replace(&*self.root().to_string_lossy(), "<hipscen>")
    }
}
