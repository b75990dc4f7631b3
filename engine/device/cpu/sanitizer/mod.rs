//! Finds what a GPU hides: report_stray and misaligned accesses, unwritten memory, races and divergence.
//!
//! A sanitized module announces each access before it makes it. A [`Checker`] judges those of one
//! block against the shadow of the memory, and the scheduler tells it how the block's threads meet.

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

/// So many freed buffers keep their addresses, which would else go to the next ones.
const QUARANTINED_BUFFERS: usize = 1024;

/// All that is known of one case, on all of its devices.
pub struct Sanitizer {
    regions: Regions,
    launches: Mutex<Launches>,
    releases: Releases,
    /// The most launches that had ended before one that has since signalled.
    horizon: AtomicU32,
    in_flight: Mutex<Vec<Weak<InFlight>>>,
    heap: Mutex<Heap>,
    /// Each by the start of its region.
    quarantine: Mutex<VecDeque<(usize, Box<dyn Send>)>>,
    log: Mutex<Log>,
}

/// A launch that is being checked.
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
    /// `peers` are the tags of each set of launches that nothing orders, in order.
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

    /// `allocation` holds the buffer and its guards, unless it is in the host's own memory.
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

    /// For `count` runs of `width` bytes, `stride` apart.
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

    /// What was unwritten at `from` is so at `to`.
    pub fn copy(&self, from: usize, to: usize, bytes: usize) {
        let Some(region) = self.regions.around(to) else { return };
        let runs =
            self.regions.around(from).map(|source| source.unwritten_runs(from..from + bytes));
        region.set_unwritten(to..to + bytes, false);
        for run in runs.into_iter().flatten() {
            region.set_unwritten(to + (run.start - from)..to + (run.end - from), true);
        }
    }

    /// `None` if the case has more blocks than can be told apart.
    pub fn begin_launch(self: &Arc<Self>, shape: Shape) -> Option<CheckedLaunch> {
        let launch = lock(&self.launches).begin(shape, &self.releases)?;
        Some(CheckedLaunch { sanitizer: self.clone(), launch })
    }
}
