//! Checked reading of the mapping's numbers and strings.

use std::borrow::Cow;

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

const MAX_UNPACKED_BYTES: usize = 256 << 20;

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

const TRUNCATED: MappingError = MappingError::Damaged("it ends too soon");

pub struct Fields<'a> {
    rest: &'a [u8],
    whole: usize,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, whole: bytes.len() }
    }

    /// Whether only a linker's padding is left.
    pub fn is_spent(&self) -> bool {
        self.rest.iter().all(|&byte| byte == 0)
    }

    pub fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).ok_or(TRUNCATED)
    }

    /// Moves on to where the next header or record may start.
    pub fn align(&mut self) {
        let at = self.whole - self.rest.len();
        self.rest = self.rest.get(at.next_multiple_of(8) - at..).unwrap_or_default();
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.take(4).map(|bytes| u32::from_le(bytemuck::pod_read_unaligned(bytes)))
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.take(8).map(|bytes| u64::from_le(bytemuck::pod_read_unaligned(bytes)))
    }

    /// An unsigned LEB128.
    pub fn number(&mut self) -> Result<u32> {
        let mut value = 0;
        for shift in (0..35).step_by(7) {
            let byte = self.rest.split_off_first().ok_or(TRUNCATED)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return value.try_into().map_err(|_| MappingError::Damaged("a number is too big"));
            }
        }
        Err(MappingError::Damaged("a number is too long"))
    }

    pub fn size(&mut self) -> Result<usize> {
        self.number().map(|number| number as usize)
    }

    /// A count, and then that many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    pub fn string(&mut self) -> Result<&'a [u8]> {
        self.size().and_then(|size| self.take(size))
    }

    /// A size, a packed size that is 0 where zlib was not used, and then the bytes.
    pub fn packed(&mut self) -> Result<Cow<'a, [u8]>> {
        match (self.size()?, self.string()?) {
            (size, []) => self.take(size).map(Cow::Borrowed),
            (size, packed) => {
                decompress_to_vec_zlib_with_limit(packed, size.min(MAX_UNPACKED_BYTES))
                    .map(Cow::Owned)
                    .map_err(|_| MappingError::Damaged("its names do not decompress"))
            }
        }
    }
}
