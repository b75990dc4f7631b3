//! Bounds-checked reading of little-endian fields, for every binary format in the engine.

/// A read ran past the end of its bytes. The text names the structure that was being read.
pub struct Truncated(pub &'static str);

/// Reads fields in order from the front of a slice.
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    len: usize,
    what: &'static str,
}

impl<'a> Cursor<'a> {
    /// `what` names the structure in `bytes`, for the error if it ends too soon.
    pub fn new(bytes: &'a [u8], what: &'static str) -> Self {
        Self { rest: bytes, len: bytes.len(), what }
    }

    pub fn position(&self) -> usize {
        self.len - self.rest.len()
    }

    pub fn take(&mut self, size: u64) -> Result<&'a [u8], Truncated> {
        let taken = slice(self.rest, 0, size, self.what)?;
        self.rest = &self.rest[taken.len()..];
        Ok(taken)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(Truncated(self.what))?;
        self.rest = rest;
        Ok(*array)
    }

    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Truncated> {
        self.array().map(u64::from_le_bytes)
    }
}

/// The `size` bytes at `offset`, where both numbers come from a file and may be anything.
pub fn slice<'a>(
    bytes: &'a [u8],
    offset: u64,
    size: u64,
    what: &'static str,
) -> Result<&'a [u8], Truncated> {
    let found = || bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?);
    found().ok_or(Truncated(what))
}
