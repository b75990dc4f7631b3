//! The sanitizer's heap for kernels' `malloc`. It pads blocks, and delays the reuse of freed ones.

use std::collections::{HashMap, VecDeque};

use super::region::{Label, Region, Regions};
use crate::device::{Address, Line};

const PADDING: usize = 256;

/// Freed blocks are kept, to catch a use after free, until they add up to this many bytes.
const QUARANTINE_BYTES: usize = 64 << 20;

struct Block {
    /// The bytes and their padding. The elements give the alignment of 16 that `malloc` promises.
    memory: Vec<u128>,
    /// The address of an unused twin in the device's own heap, which makes that fill up as usual.
    share: Address,
}

#[derive(Default)]
pub struct Heap {
    /// The live blocks, by the address that the kernel was given.
    live: HashMap<usize, Block>,
    freed: VecDeque<Block>,
    freed_bytes: usize,
}

impl Heap {
    pub fn allocate(
        &mut self,
        regions: &Regions,
        len: usize,
        line: &Line,
        share: Address,
    ) -> Option<usize> {
        let (padded_len, mut memory) = (len.checked_add(2 * PADDING)?, Vec::new());
        let words = padded_len.div_ceil(size_of::<u128>());
        memory.try_reserve_exact(words).ok()?;
        memory.resize(words, u128::MAX);
        let start = memory.as_mut_ptr().expose_provenance();
        let bytes = start + PADDING..start + PADDING + len;
        let label = Label::Bytes { what: format!("the heap block from {line}"), len };
        let region = Region::new(label, bytes.clone(), start..start + padded_len);
        region.set_unwritten(bytes.clone(), true);
        regions.insert(region.into());
        self.live.insert(bytes.start, Block { memory, share });
        Some(bytes.start)
    }

    /// Frees a block and returns its `share`, or `None` if no live block is at `address`.
    pub fn free(&mut self, regions: &Regions, address: usize, line: Line) -> Option<Address> {
        let block = self.live.remove(&address)?;
        let share = block.share;
        regions.around(address).inspect(|region| region.free(Some(line)));
        self.freed_bytes += size_of_val(&block.memory[..]);
        self.freed.push_back(block);
        while let Some(oldest) = self.freed.pop_front_if(|_| self.freed_bytes > QUARANTINE_BYTES) {
            self.freed_bytes -= size_of_val(&oldest.memory[..]);
            regions.remove(oldest.memory.as_ptr().addr() + PADDING);
        }
        Some(share)
    }
}
