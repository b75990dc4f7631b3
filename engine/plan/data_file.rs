//! `{ file = ... }`: a `.npy` array, or raw little-endian bytes.

use std::io;
use std::path::PathBuf;

use super::npy::{self, NpyError};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::expr::ElementType;
use crate::input;

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error(transparent)]
    Npy(#[from] NpyError),
    #[error("it is named as {0}, and would be read as raw bytes")]
    NotRaw(&'static str),
    #[error("`offset` is for raw files, and this is a .npy")]
    NpyOffset,
    #[error("`offset` is past its {0} bytes")]
    PastEnd(usize),
    #[error("its {0} bytes are not a whole number of {1}")]
    Ragged(usize, ElementType),
    #[error("it has {}, and {} are wanted", counted(*.0, "element"), .1)]
    Length(usize, usize),
}

#[derive(Debug)]
pub struct DataFile {
    pub path: PathBuf,
    pub span: Span,
    pub offset: Option<usize>,
    pub element: ElementType,
    /// `None` where the file gives the length.
    pub len: Option<usize>,
}

impl DataFile {
    /// Its elements, given what reading it gave.
    pub fn decode(&self, contents: io::Result<Vec<u8>>) -> Result<Vec<u8>, Diagnostic> {
        self.elements(contents).map_err(|error| {
            let (code, help) = match &error {
                FileError::Unreadable(error) => ("plan::data_file", input::help(error).unwrap_or("check the path, which starts at the spec's folder; an `exec` that makes an `init` must come before all other steps")),
                FileError::NotRaw(_) => ("plan::data_file", "save the array with `numpy.save`, or add `offset = 0` if its bytes are meant"),
                FileError::Length(..) => ("plan::length", "make the lengths agree"),
                _ => ("plan::data_file", "make the file and the buffer agree"),
            };
            let message = format!("cannot use {}: {error}", self.path.display());
            Diagnostic::error(code, message).at(&self.span).help(help)
        })
    }

    fn elements(&self, contents: io::Result<Vec<u8>>) -> Result<Vec<u8>, FileError> {
        let bytes = contents?;
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_npy = extension == "npy" || bytes.starts_with(npy::MAGIC);
        let bytes = match (is_npy, self.offset, extension.to_str()) {
            (true, Some(_), _) => return Err(FileError::NpyOffset),
            (true, None, _) => npy::elements(bytes, self.element)?,
            (false, None, Some("npz")) if bytes.starts_with(b"PK") => {
                return Err(FileError::NotRaw("an archive of arrays"));
            }
            (false, None, Some("csv" | "tsv" | "txt"))
                if self.element.size() > 1 && is_text(&bytes) =>
            {
                return Err(FileError::NotRaw("text"));
            }
            (false, offset, _) => raw(bytes, offset.unwrap_or(0), self.element)?,
        };
        match (bytes.len() / self.element.size(), self.len) {
            (found, Some(wanted)) if found != wanted => Err(FileError::Length(found, wanted)),
            _ => Ok(bytes),
        }
    }
}

fn is_text(bytes: &[u8]) -> bool {
    let is_plain = |c: char| !c.is_control() || c.is_whitespace();
    str::from_utf8(bytes).is_ok_and(|text| text.chars().all(is_plain))
}

fn raw(mut bytes: Vec<u8>, offset: usize, element: ElementType) -> Result<Vec<u8>, FileError> {
    if offset > bytes.len() {
        return Err(FileError::PastEnd(bytes.len()));
    }
    bytes.drain(..offset);
    if !bytes.len().is_multiple_of(element.size()) {
        return Err(FileError::Ragged(bytes.len(), element));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_bytes_must_be_whole_elements() {
        assert_eq!(raw(vec![1, 2, 3], 1, ElementType::I16).unwrap(), [2, 3]);
        assert!(matches!(raw(vec![0; 9], 2, ElementType::F32), Err(FileError::Ragged(7, _))));
    }
}
