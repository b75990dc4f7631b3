//! Host memory that a buffer's contents pass through, a window at a time.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use crate::check::WINDOW;
use crate::device::{Address, Device, Error, MemoryKind};
use crate::os::lock;

const CHUNK_BYTES: usize = WINDOW * size_of::<u64>();
/// Pinning the chunks of all stripes costs about what pageable copies of this much lose.
const WORTH_PINNING: usize = 16 * CHUNK_BYTES;

/// The pinned chunks that are not in use. There are only ever as many as were needed at once.
#[derive(Default)]
pub struct Staging(Mutex<Vec<Pinned>>);

#[derive(Clone, Copy)]
pub struct Pinned {
    address: Address,
    capacity: usize,
}

pub enum Chunk<'a> {
    Pageable(Vec<u8>),
    Pinned { memory: Pinned, bytes: usize, home: &'a Staging },
}

impl Staging {
    fn spare(&self) -> std::sync::MutexGuard<'_, Vec<Pinned>> {
        lock(&self.0)
    }

    /// Room for `bytes` of a buffer that has `total`.
    pub fn take(
        &self,
        device: &impl Device,
        bytes: usize,
        total: usize,
    ) -> Result<Chunk<'_>, Error> {
        if total < WORTH_PINNING || bytes > CHUNK_BYTES {
            return Ok(Chunk::Pageable(vec![0; bytes]));
        }
        let spare = self.spare().extract_if(.., |spare| spare.capacity >= bytes).next();
        let memory = match spare {
            Some(memory) => memory,
            None => {
                let capacity = bytes.max(WINDOW).next_power_of_two();
                let address = device.allocate(MemoryKind::PINNED, capacity)?;
                // SAFETY: it is a new host allocation of this size, which nothing else refers to.
                unsafe { std::ptr::write_bytes(address as *mut u8, 0, capacity) };
                Pinned { address, capacity }
            }
        };
        Ok(Chunk::Pinned { memory, bytes, home: self })
    }

    pub fn release(&self, device: &impl Device) -> Result<(), Error> {
        // SAFETY: a spare chunk is one that no `Chunk` refers to.
        self.spare()
            .drain(..)
            .try_for_each(|spare| unsafe { device.free(MemoryKind::PINNED, spare.address) })
    }
}

impl Deref for Chunk<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Pageable(bytes) => bytes,
            // SAFETY: the chunk is initialised, holds `bytes`, and is this value's alone.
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
            // SAFETY: as in `deref`.
            Self::Pinned { memory, bytes, .. } => unsafe {
                std::slice::from_raw_parts_mut(memory.address as *mut u8, *bytes)
            },
        }
    }
}

impl Drop for Chunk<'_> {
    fn drop(&mut self) {
        if let Self::Pinned { memory, home, .. } = self {
            home.spare().push(*memory);
        }
    }
}
