//! One launch: its limits, and the sharing of its blocks among host threads.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::abi::Work;
use super::block::BlockRunner;
use super::error;
use super::machine::Machine;
use super::module::KernelCode;
use super::progress::Counter;
use crate::device::{Error, ErrorKind, Launch};

pub const MAX_THREADS: u32 = 1024;
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// Enough for the cores to finish close together, and few enough that claiming one costs nothing.
const BATCHES_PER_CORE: u64 = 16;

/// Each thread may need a stack of two mappings, and Linux allows a process 65,530 by default.
const MAX_BORROWED_THREADS: usize = 12 << 10;

pub struct Grid {
    pub kernel: KernelCode,
    pub tag: usize,
    grid: [u32; 3],
    block: [u32; 3],
    arguments: Arc<[u64]>,
    claimed: AtomicU64,
    finished: Counter,
}

impl Grid {
    pub fn new(kernel: KernelCode, launch: &Launch) -> Result<Self, Error> {
        let &Launch { grid, block, arguments, tag, .. } = launch;
        let fits =
            |size: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&size[i]));
        if !fits(block, [MAX_THREADS; 3]) || volume(block) > MAX_THREADS.into() {
            let rule = format!("a block has 1 to {MAX_THREADS} threads");
            return Err(error(
                ErrorKind::InvalidLaunch,
                format!("invalid block {block:?}: {rule}"),
            ));
        }
        if !fits(grid, MAX_GRID) {
            let rule = format!("a grid is from [1, 1, 1] to {MAX_GRID:?}");
            return Err(error(ErrorKind::InvalidLaunch, format!("invalid grid {grid:?}: {rule}")));
        }
        if arguments.len() != kernel.parameter_count {
            let (name, wanted, given) = (&kernel.name, kernel.parameter_count, arguments.len());
            let message = format!("`{name}` takes {wanted} arguments, not {given}");
            return Err(error(ErrorKind::InvalidValue, message));
        }
        let (claimed, finished) = Default::default();
        Ok(Self { kernel, tag, grid, block, arguments: arguments.into(), claimed, finished })
    }

    /// The same launch, with none of its blocks run.
    pub fn afresh(&self) -> Self {
        let (kernel, arguments) = (self.kernel.clone(), self.arguments.clone());
        let (claimed, finished) = Default::default();
        Self { kernel, arguments, claimed, finished, ..*self }
    }

    pub fn threads_per_block(&self) -> usize {
        volume(self.block) as usize
    }

    /// Runs every block, on this thread and as many more as there are other cores.
    pub fn run(self: &Arc<Self>, machine: &Arc<Machine>) -> Result<(), Error> {
        let blocks = volume(self.grid);
        for _ in 1..blocks.min(machine.cores as u64) {
            if !self.borrow_thread(machine) {
                break;
            }
        }
        self.run_batches(machine);
        machine.progress.wait(&self.finished.mark(blocks))
    }

    pub fn work(&self, block_index: [u32; 3]) -> Work {
        let (arguments, grid, block) = (self.arguments.as_ptr(), self.grid, self.block);
        Work { arguments, grid, block, block_index, first_thread: [0; 3] }
    }

    /// Sets one more host thread to work, if one can be had.
    fn borrow_thread(self: &Arc<Self>, machine: &Arc<Machine>) -> bool {
        let threads = self.threads_per_block();
        let (grid, lender) = (self.clone(), machine.clone());
        let job = move || {
            grid.run_batches(&lender);
            lender.borrowed_threads.fetch_sub(threads, Relaxed);
        };
        let borrowed = machine.borrowed_threads.fetch_add(threads, Relaxed) + threads;
        let has_started = borrowed <= MAX_BORROWED_THREADS && machine.pool.spawn(job).is_ok();
        if !has_started {
            machine.borrowed_threads.fetch_sub(threads, Relaxed);
        }
        has_started
    }

    fn run_batches(self: &Arc<Self>, machine: &Arc<Machine>) {
        let mut runner = BlockRunner::new(machine.clone(), self.clone());
        let mut finished = 0;
        while let Some(batch) = self.claim(machine.cores) {
            // SAFETY: the module stays loaded until this batch is counted, and for good after a fault.
            unsafe { self.kernel.shared_memory.poison() };
            finished += batch.end - batch.start;
            for block in batch {
                if machine.progress.has_failed() {
                    return;
                }
                runner.run(self.block_index(block));
            }
        }
        // The next launch should find these stacks spare.
        drop(runner);
        machine.progress.advance(&self.finished, finished);
    }

    /// Blocks go out in order, so one may wait for an earlier one, as it may on a GPU.
    fn claim(&self, cores: usize) -> Option<Range<u64>> {
        let blocks = volume(self.grid);
        let size = blocks.div_ceil(cores as u64 * BATCHES_PER_CORE);
        let start = self.claimed.fetch_add(size, Relaxed);
        (start < blocks).then(|| start..blocks.min(start + size))
    }

    fn block_index(&self, block: u64) -> [u32; 3] {
        let [width, height, _] = self.grid.map(u64::from);
        [block % width, block / width % height, block / width / height].map(|index| index as u32)
    }
}

/// Of a size within the limits, which keep it under 2^63.
fn volume([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x) * u64::from(y) * u64::from(z)
}
