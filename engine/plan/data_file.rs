//! `{ file = ... }`: a `.npy` array, or raw little-endian bytes.

use std::io;
use std::path::PathBuf;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::diagnostic::{Diagnostic, Span, counted};
use crate::expr::ElementType;

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it holds {0}, and the buffer {1}")]
    OtherType(String, ElementType),
    #[error("its header promises {0} bytes of data, and {1} follow")]
    Truncated(u128, usize),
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
            let (code, help) = match error {
                FileError::Unreadable(_) => ("plan::data_file", "its path starts at the spec's folder; for an `init`, only programs that open the spec can make it"),
                FileError::Length(..) => ("plan::length", "make the lengths agree"),
                _ => ("plan::data_file", "make the file and the buffer agree"),
            };
            let message = format!("cannot use {}: {error}", self.path.display());
            Diagnostic::error(code, message).at(&self.span).help(help)
        })
    }

    fn elements(&self, contents: io::Result<Vec<u8>>) -> Result<Vec<u8>, FileError> {
        let bytes = contents?;
        let is_npy =
            self.path.extension().is_some_and(|e| e == "npy") || bytes.starts_with(NPY_MAGIC);
        let bytes = match (is_npy, self.offset) {
            (true, Some(_)) => return Err(FileError::NpyOffset),
            (true, None) => npy(&bytes, self.element)?,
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

/// The elements in C order.
fn npy(mut data: &[u8], element: ElementType) -> Result<Vec<u8>, FileError> {
    let header = NpyHeader::from_reader(&mut data)?;
    let size = element.size();
    let stored = match header.dtype() {
        DType::Plain(stored)
            if stored.size_field() == size as u64 && holds(stored.type_char(), element) =>
        {
            stored
        }
        other => return Err(FileError::OtherType(other.descr(), element)),
    };
    let promised = (header.shape().iter())
        .fold(size as u128, |bytes, &extent| bytes.saturating_mul(extent.into()));
    if promised != data.len() as u128 {
        return Err(FileError::Truncated(promised, data.len()));
    }
    let mut bytes = match header.order() {
        Order::C => data.to_vec(),
        Order::Fortran => transposed(data, header.shape(), size),
    };
    if stored.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(bytes)
}

fn holds(stored: TypeChar, element: ElementType) -> bool {
    match element {
        ElementType::Bool => stored == TypeChar::Bool,
        // NumPy has no bfloat16 of its own, and saves one as two raw bytes.
        ElementType::Bf16 => stored == TypeChar::RawData,
        _ if element.is_float() => stored == TypeChar::Float,
        _ if element.is_signed() => stored == TypeChar::Int,
        _ => stored == TypeChar::Uint,
    }
}

fn transposed(data: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(data.len());
    for mut rest in 0..data.len() / size {
        let mut stored = 0;
        for &extent in shape.iter().rev() {
            stored = stored * extent as usize + rest % extent as usize;
            rest /= extent as usize;
        }
        bytes.extend_from_slice(&data[stored * size..][..size]);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}}}\n");
        [NPY_MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat()
    }

    #[test]
    fn elements_come_little_endian_and_in_c_order() {
        let columns = file("|u1", "True", "(2, 3)", &[0, 3, 1, 4, 2, 5]);
        assert_eq!(npy(&columns, ElementType::U8).unwrap(), [0, 1, 2, 3, 4, 5]);
        let big = file(">i2", "False", "(2,)", &[0, 1, 2, 3]);
        assert_eq!(npy(&big, ElementType::I16).unwrap(), [1, 0, 3, 2]);
    }

    #[test]
    fn a_file_that_does_not_fit_is_refused() {
        let floats = file("<f4", "False", "(1,)", &[0; 4]);
        assert!(matches!(npy(&floats, ElementType::I32), Err(FileError::OtherType(..))));
        let cut = &floats[..floats.len() - 1];
        assert!(matches!(npy(cut, ElementType::F32), Err(FileError::Truncated(4, 3))));
        assert!(matches!(npy(b"junk", ElementType::F32), Err(FileError::Unreadable(_))));
        assert!(matches!(raw(vec![0; 9], 2, ElementType::F32), Err(FileError::Ragged(7, _))));
    }
}
