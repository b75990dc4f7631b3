//! Host memory for uploads and downloads. Large buffers use a pool of pinned chunks, for speed.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use crate::check::WINDOW;
use crate::device::{Address, Device, Error, MemoryKind};
use crate::os::lock;

const CHUNK_BYTES: usize = WINDOW * size_of::<u64>();
/// The smallest buffer to use pinned chunks. Below it, pinning one for each thread does not pay.
const WORTH_PINNING: usize = 16 * CHUNK_BYTES;

/// The pinned chunks that are not in use. The pool grows only to as many as are needed at once.
#[derive(Default)]
pub struct Staging(Mutex<Vec<Pinned>>);

#[derive(Clone, Copy)]
pub struct Pinned {
    address: Address,
    capacity: usize,
}

/// Bytes that one upload or download may use. Pinned ones go back to their pool when dropped.
pub enum Chunk<'a> {
    Pageable(Vec<u8>),
    Pinned { memory: Pinned, bytes: usize, pool: &'a Staging },
}

impl Staging {
    /// Gives room for `bytes` of a buffer that has `buffer_bytes` bytes.
    pub fn take(
        &self,
        device: &impl Device,
        bytes: usize,
        buffer_bytes: usize,
    ) -> Result<Chunk<'_>, Error> {
        if buffer_bytes < WORTH_PINNING || bytes > CHUNK_BYTES {
            return Ok(Chunk::Pageable(vec![0; bytes]));
        }
        let spare = lock(&self.0).extract_if(.., |spare| spare.capacity >= bytes).next();
        let memory = match spare {
            Some(memory) => memory,
            None => {
                let capacity = bytes.max(WINDOW).next_power_of_two();
                let address = device.allocate(MemoryKind::PINNED, capacity)?;
                // SAFETY: this is a new host allocation of that size, which nothing else uses.
                unsafe { std::ptr::write_bytes(address as *mut u8, 0, capacity) };
                Pinned { address, capacity }
            }
        };
        Ok(Chunk::Pinned { memory, bytes, pool: self })
    }

    pub fn free_all(&self, device: &impl Device) -> Result<(), Error> {
        // SAFETY: memory is in the pool only while no `Chunk` refers to it, and leaves it here.
        let free = |spare: Pinned| unsafe { device.free(MemoryKind::PINNED, spare.address) };
        lock(&self.0).drain(..).try_for_each(free)
    }
}

impl Deref for Chunk<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Pageable(bytes) => bytes,
            // SAFETY: `take` zeroed the memory and checked that it holds `bytes`. While this chunk
            // lives, the memory is out of the pool, so nothing else uses or frees it.
            Self::Pinned { memory, bytes, .. } => unsafe {
                std::slice::from_raw_parts(memory.address as *const u8, *bytes)
            },
        }
    }
}

impl DerefMut for Chunk<'_> {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Pageable(bytes) => bytes,
            // SAFETY: as in `deref`, and `&mut self` rules out any other slice of it.
            Self::Pinned { memory, bytes, .. } => unsafe {
                std::slice::from_raw_parts_mut(memory.address as *mut u8, *bytes)
            },
        }
    }
}

impl Drop for Chunk<'_> {
    fn drop(&mut self) {
        if let Self::Pinned { memory, pool, .. } = self {
            lock(&pool.0).push(*memory);
        }
    }
}
