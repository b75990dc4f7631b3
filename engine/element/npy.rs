//! Reads and writes NumPy's `.npy` format, for arrays of plain numbers.
//!
//! The header is a Python literal. A regular expression matches only the flat form that such arrays
//! have, because a hostile file can make a general parser take any time and memory.

use std::sync::LazyLock;

use regex::Regex;

use super::types::{ElementKind, ElementType};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// The longest header of version 1. Later versions need more only for structured types.
const MAX_HEADER_BYTES: usize = 65_535;
/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NpyError {
    #[error("it does not start as a .npy file does")]
    Foreign,
    #[error("it is a .npy of version {0}, and 1 to 3 are known")]
    Version(u8),
    #[error("its header is over {MAX_HEADER_BYTES} bytes")]
    LongHeader,
    #[error("its header is cut short")]
    CutHeader,
    #[error("its header has no `{0}` that can be read")]
    Header(&'static str),
    #[error("it has more than {MAX_DIMENSIONS} dimensions")]
    Dimensions,
    #[error("it holds {0}, and the buffer {1}")]
    OtherType(String, ElementType),
    #[error("its header promises {0} bytes of data, and {1} follow")]
    Truncated(u128, usize),
}

/// The elements of a whole `.npy` file, little-endian and in C order.
pub fn elements(mut bytes: Vec<u8>, element: ElementType) -> Result<Vec<u8>, NpyError> {
    let (text, start) = header_text(&bytes)?;
    let Header { descr, is_fortran, shape } = Header::parse(&text)?;
    let size = element.size();
    if descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr) != type_code(element) {
        let held = if descr == "[" { "structs".to_owned() } else { format!("'{descr}'") };
        return Err(NpyError::OtherType(held, element));
    }
    bytes.drain(..start);
    let promised =
        shape.iter().fold(size as u128, |bytes, &extent| bytes.saturating_mul(extent as u128));
    if promised != bytes.len() as u128 {
        return Err(NpyError::Truncated(promised, bytes.len()));
    }
    if descr.starts_with('>') {
        bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(if is_fortran { transposed(&bytes, &shape, size) } else { bytes })
}

/// NumPy's code for the type, without a byte order, such as `f4`.
pub fn type_code(element: ElementType) -> String {
    let kind = match element.kind() {
        ElementKind::Bool => 'b',
        ElementKind::Signed => 'i',
        ElementKind::Unsigned => 'u',
        ElementKind::Float if python_name(element).is_some() => 'V',
        ElementKind::Float => 'f',
    };
    format!("{kind}{}", element.size())
}

/// The Python name of a type that NumPy lacks, and so saves as raw bytes.
pub fn python_name(element: ElementType) -> Option<&'static str> {
    element.float_format()?.python_name
}

/// The header of a flat array: version 1.0, padded so that the data starts at byte 128.
pub fn header(element: ElementType, len: usize) -> Vec<u8> {
    const TEXT_BYTES: u16 = 118;
    let order = if element.size() == 1 || python_name(element).is_some() { '|' } else { '<' };
    let (code, width) = (type_code(element), usize::from(TEXT_BYTES) - 1);
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({len},), }}");
    [MAGIC, &[1, 0], &TEXT_BYTES.to_le_bytes(), format!("{text:width$}\n").as_bytes()].concat()
}

/// The header's text, and the offset at which the data starts.
fn header_text(bytes: &[u8]) -> Result<(String, usize), NpyError> {
    let (length, rest) = match bytes.strip_prefix(MAGIC) {
        None => return Err(NpyError::Foreign),
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        Some([] | [1..=3, ..]) => return Err(NpyError::CutHeader),
        Some([version, ..]) => return Err(NpyError::Version(*version)),
    };
    if length as usize > MAX_HEADER_BYTES {
        return Err(NpyError::LongHeader);
    }
    let (text, data) = rest.split_at_checked(length as usize).ok_or(NpyError::CutHeader)?;
    if !text.trim_ascii_end().ends_with(b"}") {
        return Err(NpyError::CutHeader);
    }
    Ok((String::from_utf8_lossy(text).into_owned(), bytes.len() - data.len()))
}

struct Header<'a> {
    /// NumPy's code for the element type, or `[` for a structured type.
    descr: &'a str,
    is_fortran: bool,
    shape: Vec<usize>,
}

impl<'a> Header<'a> {
    fn parse(text: &'a str) -> Result<Self, NpyError> {
        static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?-u)['"](\w+)['"]\s*:\s*(['"][\w<>|=\[\]]*['"]|\([\w\s,]*\)|\w+|\[)"#)
                .expect("it is a fixed, valid pattern")
        });
        let entries = Vec::from_iter(ENTRY.captures_iter(text).map(|entry| entry.extract().1));
        let value = |key| match Vec::from_iter(entries.iter().filter(|[name, _]| *name == key))[..]
        {
            [&[_, value]] => Ok(value),
            _ => Err(NpyError::Header(key)),
        };
        let descr = value("descr")?.trim_matches(['\'', '"']);
        let is_fortran = match value("fortran_order")? {
            "True" => true,
            "False" => false,
            _ => return Err(NpyError::Header("fortran_order")),
        };
        let shape = extents(value("shape")?).ok_or(NpyError::Header("shape"))?;
        if shape.len() > MAX_DIMENSIONS {
            return Err(NpyError::Dimensions);
        }
        Ok(Self { descr, is_fortran, shape })
    }
}

/// The extents in a shape such as `(2, 3)`, or Python 2's `(2L, 3L)`.
fn extents(tuple: &str) -> Option<Vec<usize>> {
    let listed = tuple.strip_prefix('(')?.strip_suffix(')')?.trim().split_terminator(',');
    listed.map(|extent| extent.trim().trim_end_matches('L').parse().ok()).collect()
}

/// Reorders elements of `size` bytes from Fortran order to C order.
fn transposed(data: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(data.len());
    for mut rest in 0..data.len() / size {
        let mut stored = 0;
        for &extent in shape.iter().rev() {
            stored = stored * extent + rest % extent;
            rest /= extent;
        }
        bytes.extend_from_slice(&data[stored * size..][..size]);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::ElementType::{Bf16, Bool, F32, F64, I16, I32, U8};
    use super::*;
    use crate::fuzz::FuzzTarget;

    fn file(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let text =
            format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        let length = &text.len().to_le_bytes()[..if version == 1 { 2 } else { 4 }];
        [MAGIC, &[version, 0], length, text.as_bytes(), data].concat()
    }

    #[test]
    fn elements_come_little_endian_and_in_c_order() {
        let columns = file(1, "'|u1'", "True", "(2, 3)", &[0, 3, 1, 4, 2, 5]);
        assert_eq!(elements(columns, U8).unwrap(), [0, 1, 2, 3, 4, 5]);
        let big = file(1, "'>i2'", "False", "(2,)", &[0, 1, 2, 3]);
        assert_eq!(elements(big, I16).unwrap(), [1, 0, 3, 2]);
        assert_eq!(elements(file(1, "'|u1'", "False", "()", &[7]), U8).unwrap(), [7]);
    }

    #[test]
    fn a_file_that_does_not_fit_is_refused() {
        let floats = |shape, data| file(2, "'<f4'", "False", shape, data);
        assert!(matches!(elements(floats("(1,)", &[0; 4]), I32), Err(NpyError::OtherType(..))));
        let nested = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        for (bytes, error) in [
            (floats("(1,)", &[0; 3]), NpyError::Truncated(4, 3)),
            (floats("(4294967296, 4294967296)", &[]), NpyError::Truncated(1 << 66, 0)),
            (floats("(-1,)", &[]), NpyError::Header("shape")),
            (floats("(1,), 'shape': (0,)", &[0; 4]), NpyError::Header("shape")),
            (floats(&format!("({})", "1,".repeat(65)), &[0; 4]), NpyError::Dimensions),
            (file(2, &nested, "False", "()", &[]), NpyError::OtherType("structs".into(), F32)),
            ([MAGIC, &[2, 0, 255, 255, 255, 255]].concat(), NpyError::LongHeader),
            ([MAGIC, &[4, 0, 0, 0]].concat(), NpyError::Version(4)),
            (b"junk".to_vec(), NpyError::Foreign),
        ] {
            assert_eq!(elements(bytes, F32), Err(error));
        }
    }

    #[test]
    fn fuzz_npy() {
        let seeds = vec![
            file(1, "'<f4'", "False", "(2, 3)", &[1; 24]),
            file(2, "'>i2'", "True", "(2L, 1L, 3L)", &[2; 12]),
            file(3, "'|b1'", "True", "(4, 0)", &[]),
            file(1, "'<f8'", "False", "()", &[3; 8]),
            file(1, "'|V2'", "True", "(4,)", &[4; 8]),
            file(3, "[('é', '<f4', (2,))]", "False", "(1,)", &[5; 8]),
        ];
        #[rustfmt::skip]
        let words = vec![
            "0", "1", "2", "-1", "1,", "0,", "4294967296,", "18446744073709551615", "True", "False",
            "(", ")", "[", "{", "}", "'", "\"", ",", ">", "=", "f4", "i2", "O", "L", "shape", "é", "",
        ];
        let read = |bytes: &[u8]| {
            // A mutated header seldom matches its length field, so also try with the field fixed.
            let mut mended = bytes.to_vec();
            let start = if bytes.get(6) == Some(&1) { 10 } else { 12 };
            if let Some(end) = bytes.iter().skip(start).position(|&byte| byte == b'\n') {
                mended[8..start].copy_from_slice(&(end + 1).to_le_bytes()[..start - 8]);
            }
            let types = [Bf16, Bool, F32, F64, I16];
            let outcomes = [bytes, &mended].map(|it| types.map(|to| elements(it.to_vec(), to)));
            match outcomes.iter().flatten().find(|outcome| outcome.is_ok()) {
                Some(_) => Ok(()),
                None => outcomes[1][2].as_ref().map(drop).map_err(NpyError::to_string),
            }
        };
        FuzzTarget { seeds, words, inputs: 2000, memory: 8 << 20, read }.fuzz();
    }
}
