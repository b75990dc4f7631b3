//! Limits on the memory and work that reading one binary may take, whatever sizes it claims.

use super::error::{BinaryError, Result};

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 2 << 30;

/// The most bytes that reading one file may spend on each of these things.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// One bundle or fatbin entry, decompressed. Only one is held at a time.
    pub unpacked: usize,
    /// One MessagePack note.
    pub metadata: usize,
    /// The entries, kernels and names that make up the result.
    pub description: usize,
    /// All that is decompressed or scanned, since many entries can point to the same bytes.
    pub work: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { unpacked: 1 << 30, metadata: 32 << 20, description: 512 << 20, work: 32 << 30 }
    }
}

pub fn within(size: u64, limit: usize, what: &'static str) -> Result<usize> {
    (usize::try_from(size).ok().filter(|&size| size <= limit))
        .ok_or(BinaryError::Oversized { what, limit })
}

/// How much of the limits one file has used.
pub struct Budget {
    pub limits: Limits,
    kept: usize,
    scanned: usize,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, kept: 0, scanned: 0 }
    }

    /// Counts `bytes` against the `description` limit. Call it before adding them to the result.
    pub fn keep(&mut self, bytes: usize) -> Result<()> {
        self.kept = self.kept.saturating_add(bytes);
        within(self.kept as u64, self.limits.description, "its list of kernels").map(drop)
    }

    pub fn scan(&mut self, bytes: usize) -> Result<()> {
        self.scanned = self.scanned.saturating_add(bytes);
        within(self.scanned as u64, self.limits.work, "the sum of its parts").map(drop)
    }
}
