//! The heap for kernels' `malloc`. Each logical device has its own, which is mapped at first use.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapRaw;

use super::physical::PhysicalCpu;
use crate::device::Address;
use crate::device::cpu::common::Cause;
use crate::os::lock;

const ALIGNMENT: u64 = 16;

#[derive(Default)]
pub struct Heap(Mutex<State>);

#[derive(Default)]
struct State {
    mapping: Option<MmapRaw>,
    /// The size of each live allocation.
    taken: HashMap<Address, u64>,
    /// The size of each free range. No two of them touch.
    gaps: BTreeMap<Address, u64>,
    gaps_by_size: BTreeSet<(u64, Address)>,
}

impl Heap {
    /// Allocates from the smallest free range that fits, and fills it with `unwritten_byte`.
    pub fn allocate(&self, physical: &PhysicalCpu, bytes: u64) -> Option<Address> {
        let mut state = lock(&self.0);
        if state.mapping.is_none() {
            let capacity = physical.heap_bytes.load(Relaxed);
            let (mapping, start) = physical.mapper.map(capacity, true).ok()?;
            state.mapping = Some(mapping);
            state.open_gap(start, capacity as u64);
        }
        let size = bytes.max(1).checked_next_multiple_of(ALIGNMENT)?;
        let &(room, start) = state.gaps_by_size.range((size, 0)..).next()?;
        state.close_gap(start, room);
        state.open_gap(start + size, room - size);
        state.taken.insert(start, size);
        let piece = std::ptr::with_exposed_provenance_mut::<u8>(start as usize);
        // SAFETY: the piece was a gap in the mapping, which `state` keeps, so no kernel owns it.
        unsafe { piece.write_bytes(physical.unwritten_byte.load(Relaxed), size as usize) };
        Some(start)
    }

    pub fn release(&self, address: Address) -> Result<(), Cause> {
        let mut state = lock(&self.0);
        let mut size = state.taken.remove(&address).ok_or(Cause::BadFree(address))?;
        let mut start = address;
        if let Some(&after) = state.gaps.get(&(address + size)) {
            state.close_gap(address + size, after);
            size += after;
        }
        let before = state.gaps.range(..address).next_back().map(|(&at, &room)| (at, room));
        if let Some((at, room)) = before.filter(|(at, room)| at + room == address) {
            state.close_gap(at, room);
            (start, size) = (at, size + room);
        }
        state.open_gap(start, size);
        Ok(())
    }
}

impl State {
    fn open_gap(&mut self, start: Address, size: u64) {
        if size > 0 {
            self.gaps.insert(start, size);
            self.gaps_by_size.insert((size, start));
        }
    }

    fn close_gap(&mut self, start: Address, size: u64) {
        self.gaps.remove(&start);
        self.gaps_by_size.remove(&(size, start));
    }
}
