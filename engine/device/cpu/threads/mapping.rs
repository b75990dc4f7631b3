//! Maps the pages for buffers, heaps and dynamic shared memory, with guard pages around them.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::{MmapOptions, MmapRaw};
use rustix::mm::{MprotectFlags, mprotect};

use crate::device::Address;
use crate::device::cpu::sanitizer::reach;
use crate::device::facts::PAGE_BYTES;

const ALIGNMENT: usize = 256;
const HUGE_PAGE_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Mapper {
    is_isolating: AtomicBool,
}

impl Mapper {
    /// Leaves wide gaps around later allocations, so that an overrun of one does not hit another.
    pub fn isolate(&self) {
        self.is_isolating.store(true, Relaxed);
    }

    /// Maps `bytes` between two margins, close to the second. The margins fault if `is_guarded`.
    pub fn map(&self, bytes: usize, is_guarded: bool) -> io::Result<(MmapRaw, Address)> {
        let page = *PAGE_BYTES;
        let (mut options, mut margin) = (MmapOptions::new(), page);
        if self.is_isolating.load(Relaxed) {
            margin = reach(bytes).next_multiple_of(page);
            options.no_reserve_swap();
        }
        let end = margin + bytes.next_multiple_of(page);
        let mapping = MmapRaw::from(options.len(end + margin).map_anon()?);
        if bytes >= HUGE_PAGE_BYTES && margin == page {
            // Without huge pages, first touching a large buffer takes longer than most kernels do.
            _ = mapping.advise(memmap2::Advice::HugePage);
        }
        let at = |offset| mapping.as_mut_ptr().wrapping_add(offset);
        if is_guarded {
            for guard in [at(0), at(end)] {
                // SAFETY: the pages are within a new mapping, which nothing refers to.
                unsafe { mprotect(guard.cast(), margin, MprotectFlags::empty()) }?;
            }
        }
        let address = at(end - bytes.next_multiple_of(ALIGNMENT)).expose_provenance();
        Ok((mapping, address as Address))
    }
}
