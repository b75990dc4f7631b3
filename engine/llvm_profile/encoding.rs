//! Reads and writes the numbers, lists and compressed blocks that LLVM's formats are made of.

use md5::{Digest, Md5};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use crate::binary::{Cursor, Truncated};

pub const MAX_BLOCK_BYTES: usize = 256 << 20;

/// Why a module's coverage mapping cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MappingError {
    #[error("the module has no coverage mapping")]
    Missing,
    #[error("the module's coverage mapping is of version {0}, and only 4 to 7 are known")]
    Version(u64),
    #[error("the module's coverage mapping is damaged: {0}")]
    Damaged(&'static str),
    #[error("the counters of `{0}` do not match the module's coverage mapping")]
    Mismatch(String),
}

pub type Result<T> = std::result::Result<T, MappingError>;

impl From<Truncated> for MappingError {
    fn from(_: Truncated) -> Self {
        Self::Damaged("it ends too soon")
    }
}

/// The first half of an MD5, by which LLVM refers to a function's name or to a list of files.
pub fn digest(bytes: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(bytes).into()) as u64
}

/// Reads an unsigned LEB128 number.
pub fn read_number(from: &mut Cursor) -> Result<u32> {
    let mut value = 0;
    for shift in (0..35).step_by(7) {
        let [byte] = from.array()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return value.try_into().map_err(|_| MappingError::Damaged("a number is too big"));
        }
    }
    Err(MappingError::Damaged("a number is too long"))
}

/// Reads a count, and then that many items.
pub fn read_list<T>(
    from: &mut Cursor,
    mut read_item: impl FnMut(&mut Cursor) -> Result<T>,
) -> Result<Vec<T>> {
    (0..read_number(from)?).map(|_| read_item(from)).collect()
}

/// Reads a length, and then that many bytes.
pub fn read_string<'a>(from: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let len = read_number(from)?;
    Ok(from.take(len.into())?)
}

/// Reads a block: its size, its compressed size (0 if zlib was not used) and then its bytes.
/// Decompression fails beyond the stated size, which may be at most `MAX_BLOCK_BYTES`.
pub fn read_block(from: &mut Cursor) -> Result<Vec<u8>> {
    match (read_number(from)? as usize, read_string(from)?) {
        (size, []) => Ok(from.take(size as u64)?.to_vec()),
        (size, packed) => (size <= MAX_BLOCK_BYTES)
            .then(|| decompress_to_vec_zlib_with_limit(packed, size).ok())
            .flatten()
            .ok_or(MappingError::Damaged("its names do not decompress")),
    }
}

pub fn push_number(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// Appends `block` uncompressed.
pub fn push_block(bytes: &mut Vec<u8>, block: &[u8]) {
    push_number(bytes, block.len());
    bytes.push(0);
    bytes.extend(block);
}

pub fn push_words(bytes: &mut Vec<u8>, words: impl IntoIterator<Item = u64>) {
    bytes.extend(words.into_iter().flat_map(u64::to_le_bytes));
}

pub fn pad_to_word(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
}
