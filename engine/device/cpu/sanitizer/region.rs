//! The regions of global memory that kernels may use, with names and shadows (records of accesses).

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::shadow::Shadow;
use crate::device::Line;
use crate::diagnostic::counted;
use crate::os::lock;

/// A region's shadow is split into pages of this size, each with its own lock.
const PAGE_BYTES: usize = 8 << 10;

const LEAST_REACH: usize = 1 << 20;

/// How far from a region of this size a stray access is still taken to be meant for it.
pub fn reach(bytes: usize) -> usize {
    bytes.max(LEAST_REACH)
}

/// What a finding calls some memory.
#[derive(Clone, Debug)]
pub enum Label {
    /// A buffer or a variable. A scalar has no `extents`.
    Named { name: Arc<str>, space: &'static str, element_bytes: usize, extents: Vec<usize> },
    /// Untyped bytes. `what` is a phrase such as `dynamic shared memory`.
    Bytes { what: String, len: usize },
}

impl Label {
    /// Names the element at this byte offset, which may be out of bounds.
    pub fn element(&self, offset: isize) -> String {
        match self {
            Self::Bytes { what, .. } => format!("byte {offset} of {what}"),
            Self::Named { name, space, element_bytes, extents } => {
                let mut index = offset.div_euclid((*element_bytes).max(1) as isize);
                let mut indices = String::new();
                for &extent in extents.iter().skip(1).rev() {
                    let extent = extent.max(1) as isize;
                    indices.insert_str(0, &format!("[{}]", index.rem_euclid(extent)));
                    index = index.div_euclid(extent);
                }
                if index != 0 || !extents.is_empty() {
                    indices.insert_str(0, &format!("[{index}]"));
                }
                format!("{space}`{name}{indices}`")
            }
        }
    }

    /// The size in words, such as `256 elements`.
    pub fn size(&self) -> String {
        match self {
            Self::Bytes { len, .. } => counted(*len, "byte"),
            Self::Named { extents, .. } if extents.len() > 1 => {
                let extents = Vec::from_iter(extents.iter().map(usize::to_string));
                format!("{} elements", extents.join(" × "))
            }
            Self::Named { extents, .. } => counted(extents.iter().product(), "element"),
        }
    }
}

/// A buffer, a `__device__` variable or a block of the heap.
pub struct Region {
    pub label: Label,
    pub bytes: Range<usize>,
    /// The bytes with the padding on both sides, where a stray write harms nothing.
    pub padded: Range<usize>,
    /// Whether nothing else is mapped within the region's [`reach`].
    pub is_isolated: bool,
    /// Set when the region is freed, with the line of the `free` if a kernel called it.
    pub freed: OnceLock<Option<Line>>,
    pages: Box<[Mutex<Shadow>]>,
}

impl Region {
    pub fn new(label: Label, bytes: Range<usize>, padded: Range<usize>) -> Self {
        let starts = (0..bytes.len()).step_by(PAGE_BYTES);
        let pages =
            starts.map(|start| Mutex::new(Shadow::new(PAGE_BYTES.min(bytes.len() - start))));
        let (pages, freed) = (pages.collect(), OnceLock::new());
        Self { label, pages, bytes, padded, is_isolated: false, freed }
    }

    /// Calls `visit` for each page of `addresses`, which are all this region's, with the address
    /// where the page starts and the offsets in it.
    #[inline]
    pub fn visit(
        &self,
        addresses: Range<usize>,
        mut visit: impl FnMut(MutexGuard<Shadow>, usize, Range<usize>),
    ) {
        let (mut next, end) =
            (addresses.start - self.bytes.start, addresses.end - self.bytes.start);
        while next < end {
            let (page, first) = (next / PAGE_BYTES, next / PAGE_BYTES * PAGE_BYTES);
            let offsets = next - first..PAGE_BYTES.min(end - first);
            next = first + offsets.end;
            visit(lock(&self.pages[page]), self.bytes.start + first, offsets);
        }
    }

    /// The part of `addresses` that is in this region.
    pub fn clip(&self, addresses: Range<usize>) -> Range<usize> {
        let clip = |address: usize| address.clamp(self.bytes.start, self.bytes.end);
        clip(addresses.start)..clip(addresses.end)
    }

    pub fn set_unwritten(&self, addresses: Range<usize>, is_unwritten: bool) {
        self.visit(self.clip(addresses), |mut page, _, offsets| {
            page.unwritten.set(offsets, is_unwritten);
        });
    }

    pub fn unwritten_runs(&self, addresses: Range<usize>) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        self.visit(self.clip(addresses), |page, first, offsets| {
            runs.extend(page.unwritten.runs(offsets).map(|run| first + run.start..first + run.end));
        });
        runs
    }

    /// Marks the region as freed, and releases the memory of its shadow.
    pub fn free(&self, line: Option<Line>) {
        self.freed.get_or_init(|| line);
        self.visit(self.bytes.clone(), |mut page, _, offsets| *page = Shadow::new(offsets.end));
    }
}

/// The distance from an address to a range: 0 inside it, and 1 for the byte on either side.
pub fn gap(address: usize, range: &Range<usize>) -> usize {
    range.start.saturating_sub(address).max(address.saturating_add(1).saturating_sub(range.end))
}

/// All of a case's regions, freed ones too.
#[derive(Default)]
pub struct Regions {
    by_start: Mutex<BTreeMap<usize, Arc<Region>>>,
    removals: AtomicU64,
}

impl Regions {
    /// Adds a region, and removes any that it overlaps.
    pub fn insert(&self, region: Arc<Region>) {
        let mut by_start = lock(&self.by_start);
        let Range { start, end } = region.bytes;
        let below = by_start.range(..end.max(start + 1)).rev();
        let overlapped = below.take_while(|&(&first, old)| old.bytes.end > start || first == start);
        for first in Vec::from_iter(overlapped.map(|(&first, _)| first)) {
            by_start.remove(&first);
            self.removals.fetch_add(1, Ordering::Release);
        }
        by_start.insert(start, region);
    }

    pub fn remove(&self, start: usize) {
        lock(&self.by_start).remove(&start);
        self.removals.fetch_add(1, Ordering::Release);
    }

    /// A number that changes whenever a region is removed, which invalidates caches of regions.
    #[inline]
    pub fn version(&self) -> u64 {
        self.removals.load(Ordering::Acquire)
    }

    /// The region that holds `address`, or else the nearest that has it within [`reach`].
    pub fn nearest(&self, address: usize) -> Option<Arc<Region>> {
        let by_start = lock(&self.by_start);
        let sides = [by_start.range(..=address).next_back(), by_start.range(address..).next()];
        let regions = sides.into_iter().flatten().map(|(_, region)| region);
        (regions.filter(|region| gap(address, &region.bytes) <= reach(region.bytes.len())))
            .min_by_key(|region| gap(address, &region.bytes))
            .cloned()
    }

    /// The region that holds `address` or has it in its padding.
    pub fn around(&self, address: usize) -> Option<Arc<Region>> {
        self.nearest(address).filter(|region| region.padded.contains(&address))
    }
}

#[test]
fn an_offset_is_named_by_its_indices() {
    let label = |extents: &[usize]| Label::Named {
        name: "a".into(),
        space: "",
        element_bytes: 4,
        extents: extents.to_vec(),
    };
    assert_eq!(label(&[]).element(3), "`a`");
    assert_eq!(label(&[8]).element(-1), "`a[-1]`");
    assert_eq!(label(&[2, 3, 5]).element(4 * 22), "`a[1][1][2]`");
    assert_eq!(label(&[2, 3]).element(4 * 6), "`a[2][0]`");
}
