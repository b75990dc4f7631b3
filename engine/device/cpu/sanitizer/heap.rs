//! What kernels' `malloc` gives when they are checked: padded blocks, which are not soon used again.

use std::alloc::{self, Layout};
use std::collections::{HashMap, VecDeque};

use super::region::{Label, Region, Regions};
use crate::device::{Address, Line};

const PADDING: usize = 256;
const ALIGNMENT: usize = 16;

/// So many bytes are freed before the first of them are given back.
const QUARANTINE_BYTES: usize = 64 << 20;

struct Block {
    start: usize,
    layout: Layout,
    /// What stands for it in the device's own heap.
    share: Address,
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.start), self.layout) };
    }
}

#[derive(Default)]
pub struct Heap {
    /// By the address that the kernel has.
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
        let layout = Layout::from_size_align(len.checked_add(2 * PADDING)?, ALIGNMENT).ok()?;
        // SAFETY: the layout is not empty.
        let start = std::ptr::NonNull::new(unsafe { alloc::alloc(layout) })?;
        // SAFETY: they are the new block's bytes.
        unsafe { start.write_bytes(0xff, layout.size()) };
        let start = start.as_ptr().expose_provenance();
        let bytes = start + PADDING..start + PADDING + len;
        let label = Label::Bytes { what: format!("the heap block from {line}"), len };
        let region = Region::new(label, bytes.clone(), start..start + layout.size());
        region.set_unwritten(bytes.clone(), true);
        regions.insert(region.into());
        self.live.insert(bytes.start, Block { start, layout, share });
        Some(bytes.start)
    }

    /// Gives the block's share. `None` unless `address` is that of a live one.
    pub fn free(&mut self, regions: &Regions, address: usize, line: Line) -> Option<Address> {
        let block = self.live.remove(&address)?;
        let share = block.share;
        regions.around(address).inspect(|region| region.free(Some(line)));
        self.freed_bytes += block.layout.size();
        self.freed.push_back(block);
        while let Some(oldest) = self.freed.pop_front_if(|_| self.freed_bytes > QUARANTINE_BYTES) {
            self.freed_bytes -= oldest.layout.size();
            regions.remove(oldest.start + PADDING);
        }
        Some(share)
    }
}
