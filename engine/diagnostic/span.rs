//! Byte ranges in files, by which a diagnostic points at the text that it is about.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A range of bytes in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: Arc<Path>,
    pub range: Range<usize>,
}

impl Span {
    pub fn new(file: &Arc<Path>, range: Range<usize>) -> Self {
        Self { file: Arc::clone(file), range }
    }

    /// The line that it starts on in its file's `text`, counting from 1.
    pub fn line_in(&self, text: &str) -> usize {
        text.bytes().take(self.range.start).filter(|&byte| byte == b'\n').count() + 1
    }
}

/// A value with the place where it was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn new(value: T, span: Span) -> Self {
        Self { value, span }
    }
}

/// Where a piece of text came from, so that a range within the text can be shown in its file.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The file holds the text byte for byte.
    Verbatim(Span),
    /// Escapes or `${}` made the text differ from the file, so any part gets the whole text's span.
    Rewritten(Span),
}

impl Origin {
    pub fn whole(&self) -> &Span {
        let (Self::Verbatim(span) | Self::Rewritten(span)) = self;
        span
    }

    /// The origin of `range` within the text.
    pub fn part(&self, range: Range<usize>) -> Self {
        match self {
            Self::Verbatim(span) => {
                let start = span.range.start;
                Self::Verbatim(Span::new(&span.file, start + range.start..start + range.end))
            }
            Self::Rewritten(_) => self.clone(),
        }
    }

    /// The place of `range` within the text.
    pub fn span(&self, range: Range<usize>) -> Span {
        let (Self::Verbatim(span) | Self::Rewritten(span)) = self.part(range);
        span
    }
}
