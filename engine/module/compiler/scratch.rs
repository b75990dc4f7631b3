//! The temporary folder in which one compile keeps its input and output files.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

use super::{CompileError, depfile};
use crate::os::Folder;

/// One compile's temporary folder, which is removed when this is dropped.
pub struct Scratch(Folder);

impl Scratch {
    /// Creates the folder with `files` in it, each a relative path and a text.
    pub fn with<'a>(
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, CompileError> {
        let scratch = Self(Folder::new().map_err(unwritable)?);
        files.into_iter().try_for_each(|(name, text)| scratch.write(name, text.as_bytes()))?;
        Ok(scratch)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), CompileError> {
        let path = self.file(name);
        fs::create_dir_all(path.parent().unwrap_or(self.root())).map_err(unwritable)?;
        fs::write(path, bytes).map_err(unwritable)
    }

    /// Runs a compiler and returns its messages. An exit with one of `error_codes` is `Rejected`,
    /// and the caller then decides whether the source is really at fault.
    pub fn run(&self, command: &mut Command, error_codes: &[i32]) -> Result<String, CompileError> {
        let program = command.get_program().display().to_string();
        let Output { status, stderr, .. } = (command.env("TMPDIR", self.root()).output())
            .map_err(|error| CompileError::Broken(format!("{program} cannot be run: {error}")))?;
        let messages = self.anonymize(&String::from_utf8_lossy(&stderr));
        match status.code() {
            Some(0) => Ok(messages),
            Some(code) if error_codes.contains(&code) => Err(CompileError::Rejected { messages }),
            _ => Err(CompileError::Broken(format!("{program} failed ({status})\n{messages}"))),
        }
    }

    /// Reads a file that the compiler should have written.
    pub fn read(&self, name: &str) -> Result<Vec<u8>, CompileError> {
        fs::read(self.file(name))
            .map_err(|error| CompileError::Broken(format!("the compiler made no {name}: {error}")))
    }

    pub fn read_text(&self, name: &str) -> Result<String, CompileError> {
        Ok(self.anonymize(&String::from_utf8_lossy(&self.read(name)?)))
    }

    /// The headers in the depfile `name`, but for this folder's. Relative paths start at `folder`.
    pub fn headers(&self, name: &str, folder: &Path) -> Result<Vec<PathBuf>, CompileError> {
        let headers = depfile::prerequisites(&self.read(name)?).into_iter();
        let headers = headers.map(|header| folder.join(header));
        Ok(headers.filter(|header| !header.starts_with(self.root())).collect())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Hides this folder's path in `messages`: it differs on each compile, and is soon removed.
    fn anonymize(&self, messages: &str) -> String {
        messages.replace(&*self.root().to_string_lossy(), "<hipscen>")
    }
}

fn unwritable(error: io::Error) -> CompileError {
    CompileError::Broken(format!("cannot write the compiler's temporary files: {error}"))
}
