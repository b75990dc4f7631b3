//! The sanitizer. It finds bugs that a GPU hides: stray and misaligned accesses, reads of unwritten
//! memory, races, and divergent barriers.
//!
//! A sanitized module calls a hook before each access. A [`Checker`] tests one block's accesses
//! against the shadow (the record of each byte's recent accesses). The scheduler tells it of syncs.

mod checker;
mod clocks;
mod frames;
mod heap;
mod launches;
mod locals;
mod log;
mod map;
mod program;
mod region;
mod releases;
mod shadow;
mod stamp;
mod superseded;
mod unwritten;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, Weak};

use self::checker::InFlight;
pub use self::checker::{CHECKS, Checker, Checks};
use self::heap::Heap;
pub use self::launches::Shape;
use self::launches::{Launch, Launches};
use self::log::Log;
pub use self::program::{ATTACH, Program};
pub use self::region::reach;
use self::region::{Label, Region, Regions};
use self::releases::Releases;
use crate::device::{Extent, Finding};
use crate::os::lock;

/// This many freed buffers keep their addresses, so that a use after free can be recognised.
const QUARANTINED_BUFFERS: usize = 1024;

/// The sanitizer's state for one case, on all of its devices.
pub struct Sanitizer {
    regions: Regions,
    launches: Mutex<Launches>,
    releases: Releases,
    /// A count of ended launches. A block's atomic or volatile write to global memory raises it to
    /// the count that the block is ordered after. Any such read orders its block after as many.
    horizon: AtomicU32,
    in_flight: Mutex<Vec<Weak<InFlight>>>,
    heap: Mutex<Heap>,
    /// Freed buffers, each with the start of its region and the owner of its mapping.
    quarantine: Mutex<VecDeque<(usize, Box<dyn Send>)>>,
    log: Mutex<Log>,
}

#[derive(Clone)]
pub struct CheckedLaunch {
    sanitizer: Arc<Sanitizer>,
    launch: Arc<Launch>,
}

impl CheckedLaunch {
    pub fn end(&self) {
        lock(&self.sanitizer.launches).end(&self.launch, &self.sanitizer.releases);
    }
}

impl Sanitizer {
    /// Each of the sorted `peers` is a range of tags (launch numbers) with no order among them.
    pub fn new(peers: Vec<Range<usize>>) -> Self {
        let (regions, releases, horizon, in_flight, heap, quarantine, log) = Default::default();
        let launches = Launches::new(peers).into();
        Self { regions, launches, releases, horizon, in_flight, heap, quarantine, log }
    }

    pub fn take_findings(&self) -> Vec<Finding> {
        lock(&self.log).take()
    }

    pub fn add_variables(&self, program: &Program) {
        program.globals.iter().for_each(|(_, region)| self.regions.insert(region.clone()));
    }

    /// Adds a buffer. `allocation` spans it and its guard bytes, and is `None` for pageable memory.
    pub fn add_buffer(&self, extent: &Extent, allocation: Option<Range<usize>>) {
        let &Extent { label, address, stride, len } = extent;
        let label = Label::Named {
            name: label.into(),
            space: "",
            element_bytes: stride,
            extents: vec![len],
        };
        let bytes = address as usize..address as usize + stride * len;
        let mut region = Region::new(label, bytes.clone(), allocation.clone().unwrap_or(bytes));
        region.is_isolated = allocation.is_some();
        self.regions.insert(region.into());
    }

    pub fn free_buffer(&self, address: usize, allocation: Box<dyn Send>) {
        let Some(region) = self.regions.around(address) else { return };
        region.free(None);
        let mut quarantine = lock(&self.quarantine);
        quarantine.push_back((region.bytes.start, allocation));
        if quarantine.len() > QUARANTINED_BUFFERS {
            quarantine.pop_front().inspect(|&(start, _)| self.regions.remove(start));
        }
    }

    /// Marks `count` runs of `width` bytes, `stride` apart, as never written.
    pub fn mark_unwritten(&self, address: usize, width: usize, stride: usize, count: usize) {
        let Some(region) = self.regions.around(address) else { return };
        let (width, count) = if width == stride { (width * count, 1) } else { (width, count) };
        let starts = (0..count).map(|index| address + index * stride);
        starts.for_each(|start| region.set_unwritten(start..start + width, true));
    }

    pub fn mark_written(&self, address: usize, bytes: usize) {
        self.regions
            .around(address)
            .inspect(|region| region.set_unwritten(address..address + bytes, false));
    }

    /// Follows a copy: the bytes that were unwritten at `from` become unwritten at `to`.
    pub fn copy(&self, from: usize, to: usize, bytes: usize) {
        let Some(region) = self.regions.around(to) else { return };
        let runs =
            self.regions.around(from).map(|source| source.unwritten_runs(from..from + bytes));
        region.set_unwritten(to..to + bytes, false);
        for run in runs.into_iter().flatten() {
            region.set_unwritten(to + (run.start - from)..to + (run.end - from), true);
        }
    }

    /// Records a launch's start. `None` if the case has more blocks than a `BlockId` can number.
    pub fn begin_launch(self: &Arc<Self>, shape: Shape) -> Option<CheckedLaunch> {
        let launch = lock(&self.launches).begin(shape, &self.releases)?;
        Some(CheckedLaunch { sanitizer: self.clone(), launch })
    }
}
