//! Finds the text and the line numbers that diagnostics point to.

use std::borrow::Cow;
use std::path::Path;

use crate::diagnostic::Span;
use crate::os::input;
use crate::spec::SourceFile;

/// A case's files as they were when it was loaded. Any other file is read from disk when needed.
#[derive(Clone, Copy)]
pub struct Sources<'a>(pub &'a [SourceFile]);

impl<'a> Sources<'a> {
    /// The file's text, which is empty if the file cannot be read.
    pub fn text(self, path: &Path) -> Cow<'a, str> {
        if let Some(file) = self.0.iter().find(|file| *file.path == *path) {
            return Cow::Borrowed(&file.text);
        }
        let bytes = input::read_plain(path, input::MAX_TOML_BYTES).unwrap_or_default();
        Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn line(self, span: &Span) -> usize {
        span.line_in(&self.text(&span.file))
    }

    /// `file:line`.
    pub fn place(self, span: &Span) -> String {
        format!("{}:{}", span.file.display(), self.line(span))
    }
}
