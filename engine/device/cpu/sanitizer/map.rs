//! Finds which memory an address belongs to, for one block: the stack, shared or global memory.

use std::ops::Range;
use std::sync::Arc;

use super::program::{Program, padded};
use super::region::{Label, Region, Regions, gap, reach};
use super::shadow::Shadow;

/// How many regions are cached. Few kernels use more buffers than this in one loop.
const CACHED: usize = 8;

/// A `__shared__` variable, or the dynamic shared memory.
pub struct Area {
    pub label: Label,
    pub bytes: Range<usize>,
    pub padded: Range<usize>,
    pub shadow: Shadow,
}

impl Area {
    pub fn new(label: Label, bytes: Range<usize>, padded: Range<usize>) -> Self {
        Self { label, shadow: Shadow::new(bytes.len()), bytes, padded }
    }

    /// The offsets of those `addresses` that are in this area.
    #[inline]
    pub fn offsets(&self, addresses: Range<usize>) -> Range<usize> {
        let offset = |address: usize| address.min(self.bytes.end).saturating_sub(self.bytes.start);
        offset(addresses.start)..offset(addresses.end)
    }
}

/// The memory that holds an address, or has it in its padding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Stack,
    /// An index into [`Map::areas`].
    Shared(usize),
    /// An index for [`Map::region`], which is valid until the next call of [`Map::place`].
    Global(usize),
    /// A built-in variable such as `threadIdx`, or one of the module's constants.
    Unchecked,
    Nowhere,
}

pub struct Map {
    /// The running thread's stack.
    pub stack: Range<usize>,
    pub areas: Vec<Area>,
    /// The areas with their padding, and the built-in variables among them, in order.
    block_memory: Vec<(Range<usize>, Place)>,
    block_span: Range<usize>,
    cache: Vec<Arc<Region>>,
    next_evicted: usize,
    version: u64,
}

impl Map {
    /// This host thread's copy of the `__shared__` variables is at offsets from address `anchor`.
    pub fn new(program: &Program, anchor: usize, dynamic: Option<Area>) -> Self {
        let statics = program.shared.iter().map(|variable| {
            let bytes = variable.at(anchor);
            Area::new(variable.label("shared "), bytes.clone(), padded(&bytes))
        });
        let areas = Vec::from_iter(statics.chain(dynamic));
        let from_anchor = |offset| anchor.wrapping_add_signed(offset);
        let unchecked = (program.unchecked_thread_locals.iter()).map(|offsets| {
            (from_anchor(offsets.start)..from_anchor(offsets.end), Place::Unchecked)
        });
        let shared = areas.iter().enumerate();
        let shared = shared.map(|(index, area)| (area.padded.clone(), Place::Shared(index)));
        let mut block_memory = Vec::from_iter(shared.chain(unchecked));
        block_memory.sort_by_key(|(bytes, _)| bytes.start);
        let ends = block_memory.first().zip(block_memory.last());
        let block_span = ends.map_or(0..0, |(first, last)| first.0.start..last.0.end);
        let (stack, cache, next_evicted, version) = Default::default();
        Self { stack, areas, block_memory, block_span, cache, next_evicted, version }
    }

    #[inline]
    pub fn place(&mut self, address: usize, program: &Program, regions: &Regions) -> Place {
        if self.stack.start <= address && address < self.stack.end {
            return Place::Stack;
        }
        if self.block_span.start <= address && address < self.block_span.end {
            let at = self.block_memory.partition_point(|(bytes, _)| bytes.start <= address);
            let (bytes, place) = &self.block_memory[at - 1];
            if address < bytes.end {
                return *place;
            }
        }
        if self.version != regions.version() {
            (self.version, self.next_evicted) = (regions.version(), 0);
            self.cache.clear();
        }
        let holds = |region: &Region| region.padded.start <= address && address < region.padded.end;
        if let Some(index) = self.cache.iter().position(|region| holds(region)) {
            return Place::Global(index);
        }
        if program.image.contains(&address) && !program.globals.iter().any(|(_, own)| holds(own)) {
            return Place::Unchecked;
        }
        regions.around(address).map_or(Place::Nowhere, |region| Place::Global(self.keep(region)))
    }

    fn keep(&mut self, region: Arc<Region>) -> usize {
        let index = self.next_evicted;
        self.next_evicted = (index + 1) % CACHED;
        match self.cache.get_mut(index) {
            Some(old) => *old = region,
            None => self.cache.push(region),
        }
        index
    }

    #[inline]
    pub fn region(&self, index: usize) -> &Region {
        &self.cache[index]
    }

    /// The area that a stray access at `address` was probably meant for.
    pub fn nearest_area(&self, address: usize) -> Option<&Area> {
        let nearest = self.areas.iter().min_by_key(|area| gap(address, &area.bytes));
        nearest.filter(|area| gap(address, &area.bytes) <= reach(area.bytes.len()))
    }
}
