//! The table of steps that have been submitted and have not finished. It is in shared memory, so
//! the main process can still read it after the worker dies.
//!
//! It has a word for each step, in the order of submission. While the step is in flight, the word
//! is one plus its site (a number for the spec's step and its device). Otherwise the word is zero.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU32, Ordering};

use indexmap::IndexSet;
use memmap2::MmapRaw;

const WORD: usize = size_of::<u32>();

/// The worker's side of the table.
pub struct InFlightTable(MmapRaw);

impl InFlightTable {
    /// Sizes and maps `file`. The main process has truncated it, so every word starts at zero.
    pub fn new(file: &File, steps: usize) -> io::Result<Self> {
        file.set_len((steps.max(1) * WORD) as u64)?;
        MmapRaw::map_raw(file).map(Self)
    }

    fn words(&self) -> &[AtomicU32] {
        // SAFETY: the mapping is page-aligned and lives as long as `self`. This process uses it
        // only through atomics. The main process truncates the file only between cases.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / WORD) }
    }

    pub fn start(&self, position: usize, site: usize) {
        self.words()[position].store(site as u32 + 1, Ordering::Relaxed);
    }

    pub fn finish(&self, position: usize) {
        self.words()[position].store(0, Ordering::Relaxed);
    }

    pub fn in_flight(&self) -> Vec<usize> {
        sites(self.words().iter().map(|word| word.load(Ordering::Relaxed)))
    }
}

/// The main process's side: the sites in flight, in the order of submission.
pub fn in_flight(file: &File) -> io::Result<Vec<usize>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(sites(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes)))
}

fn sites(words: impl Iterator<Item = u32>) -> Vec<usize> {
    let distinct: IndexSet<u32> = words.filter_map(|word| word.checked_sub(1)).collect();
    distinct.into_iter().map(|site| site as usize).collect()
}
