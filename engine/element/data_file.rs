//! Decodes the file that a spec's `{ file = ... }` names: a `.npy`, or raw little-endian bytes.

use std::io;
use std::path::{Path, PathBuf};

use super::npy;
use super::npy::NpyError;
use super::types::ElementType;
use crate::diagnostic::{Cause, Code, Diagnostic, Span, counted};
use crate::os::input;

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error(transparent)]
    Npy(#[from] NpyError),
    #[error(
        "a data file is a .npy, or raw bytes in a .bin or a .raw, and this is named as neither"
    )]
    Undeclared,
    #[error("it is named as raw bytes, and starts as a .npy file does")]
    MisnamedNpy,
    #[error("`offset` is for raw files, and this is a .npy")]
    NpyOffset,
    #[error("`offset` is past its {0} bytes")]
    PastEnd(usize),
    #[error("its {0} bytes are not a whole number of {1}")]
    Ragged(usize, ElementType),
    #[error("it has {}, and {} are wanted", counted(*.0, "element"), .1)]
    Length(usize, usize),
}

/// A file of elements, as a spec names it. An `offset` declares that the file is raw bytes.
#[derive(Debug)]
pub struct DataFile {
    pub path: PathBuf,
    pub span: Span,
    pub offset: Option<usize>,
    pub element: ElementType,
    /// The number of elements wanted. `None` if the file decides it.
    pub len: Option<usize>,
}

/// The format that a file's extension declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NamedFormat {
    Npy,
    Raw,
    /// A format that hipscen cannot read or write, with the Python that loads it from `path`.
    Foreign(&'static str),
    Unknown,
}

impl NamedFormat {
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Self::Foreign(match extension.to_str().unwrap_or_default() {
            "npy" => return Self::Npy,
            "bin" | "raw" => return Self::Raw,
            "csv" => "numpy.loadtxt(path, delimiter=',')",
            "tsv" | "txt" => "numpy.loadtxt(path)",
            "json" => "json.load(open(path))",
            "npz" => "numpy.load(path)[name]",
            "pt" | "pth" => "torch.load(path).numpy()",
            "safetensors" => "safetensors.numpy.load_file(path)[name]",
            "h5" | "hdf5" => "h5py.File(path)[name]",
            "mat" => "scipy.io.loadmat(path)[name]",
            "png" | "jpg" | "jpeg" | "bmp" | "tif" | "tiff" => "PIL.Image.open(path)",
            _ => return Self::Unknown,
        })
    }
}

impl DataFile {
    /// Refuses a file whose format is not declared. The file itself is not opened.
    pub fn check_format(&self) -> Result<(), Diagnostic> {
        self.is_npy().map(drop).map_err(|error| self.explain(&error))
    }

    /// The file's elements, given the result of reading it.
    pub fn decode(&self, contents: io::Result<Vec<u8>>) -> Result<Vec<u8>, Diagnostic> {
        self.elements(contents).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &FileError) -> Diagnostic {
        let help = match error {
            FileError::Unreadable(error) => input::help(error).unwrap_or(
                "check the path, which starts at the spec's folder; an `exec` that makes an `init` must come before all other steps",
            ),
            FileError::Undeclared => &self.conversion(),
            FileError::MisnamedNpy => "end its name with `.npy`, or add `offset = 0` if its header is meant as data",
            FileError::Length(..) => "make the lengths agree",
            _ => "make the file and the buffer agree",
        };
        let code =
            if let FileError::Length(..) = error { Code::PlanLength } else { Code::PlanDataFile };
        let message = format!("cannot use {}: {error}", self.path.display());
        let cause =
            if let FileError::Unreadable(error) = error { Cause::of_read(error) } else { None };
        Diagnostic::error(code, message).at(&self.span).help(help).because(cause)
    }

    /// The help that says how to convert the file to `.npy`.
    fn conversion(&self) -> String {
        let values = match NamedFormat::of(&self.path) {
            NamedFormat::Foreign(loader) => loader,
            _ => "values",
        };
        let dtype = npy::python_name(self.element)
            .map_or_else(|| format!("'{}'", npy::type_code(self.element)), str::to_owned);
        format!(
            "convert it with `numpy.save('data.npy', numpy.asarray({values}, {dtype}))`, \
             or add `offset = 0` if its raw bytes are meant"
        )
    }

    fn is_npy(&self) -> Result<bool, FileError> {
        match (NamedFormat::of(&self.path), self.offset) {
            (NamedFormat::Npy, None) => Ok(true),
            (NamedFormat::Npy, Some(_)) => Err(FileError::NpyOffset),
            (NamedFormat::Raw, _) | (_, Some(_)) => Ok(false),
            (_, None) => Err(FileError::Undeclared),
        }
    }

    fn elements(&self, contents: io::Result<Vec<u8>>) -> Result<Vec<u8>, FileError> {
        let bytes = contents?;
        let bytes = match (self.is_npy()?, self.offset) {
            (true, _) => npy::elements(bytes, self.element)?,
            (false, None) if bytes.starts_with(npy::MAGIC) => return Err(FileError::MisnamedNpy),
            (false, offset) => raw(bytes, offset.unwrap_or(0), self.element)?,
        };
        match (bytes.len() / self.element.size(), self.len) {
            (found, Some(wanted)) if found != wanted => Err(FileError::Length(found, wanted)),
            _ => Ok(bytes),
        }
    }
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
