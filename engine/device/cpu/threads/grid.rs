//! One launch: its limits, and the sharing of its blocks among host threads.

use std::iter;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::block::{BlockRunner, index_after};
use super::grid_sync::GridSync;
use super::kernel::KernelCode;
use super::physical::PhysicalCpu;
use super::progress::Counter;
use crate::device::cpu::common::abi::Work;
use crate::device::cpu::common::{Cause, Fault};
use crate::device::cpu::sanitizer::{CheckedLaunch, Shape};
use crate::device::{Error, ErrorKind, Launch, POISON_BYTE};

pub const MAX_THREADS: u32 = 1024;
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
pub const MAX_SHARED_BYTES: u32 = 64 << 10;

/// A cooperative launch is limited, since each thread needs a stack and each block a host thread.
const MAX_COOPERATIVE_THREADS: u64 = 16 << 10;
const MAX_COOPERATIVE_BLOCKS: u64 = 1024;

/// Blocks are claimed in batches: enough for cores to end together, and few enough to be cheap.
const BATCHES_PER_CORE: u64 = 16;

/// The most kernel threads that extra host threads may run at once. Each may need a stack, which
/// is two mappings, and Linux allows a process 65,530 mappings by default.
const MAX_BORROWED_THREADS: usize = 12 << 10;

pub struct Grid {
    pub kernel: KernelCode,
    pub tag: usize,
    grid: [u32; 3],
    block: [u32; 3],
    pub shared_bytes: u32,
    /// The grid-wide barrier, which only a cooperative launch has.
    pub sync: Option<GridSync>,
    /// Set when the launch begins, if the sanitizer checks it.
    pub checked: OnceLock<CheckedLaunch>,
    arguments: Arc<[u64]>,
    claimed: AtomicU64,
    finished: Counter,
}

impl Grid {
    pub fn new(kernel: KernelCode, launch: &Launch) -> Result<Self, Error> {
        let &Launch { grid, block, shared_bytes, cooperative, arguments, tag } = launch;
        check_shape(launch).map_err(|why| Error::new(ErrorKind::InvalidLaunch, why))?;
        if arguments.len() != kernel.argument_words {
            let (name, wanted, given) = (&kernel.name, kernel.argument_words, arguments.len());
            let message = format!("`{name}` takes {wanted} words of arguments, not {given}");
            return Err(Error::invalid(message));
        }
        let sync = cooperative.then(|| GridSync::new(volume(grid)));
        let (arguments, (checked, claimed, finished)) = (arguments.into(), Default::default());
        Ok(Self {
            kernel,
            tag,
            grid,
            block,
            shared_bytes,
            sync,
            checked,
            arguments,
            claimed,
            finished,
        })
    }

    /// The same launch, with none of its blocks run.
    pub fn restarted(&self) -> Self {
        let (kernel, arguments) = (self.kernel.clone(), self.arguments.clone());
        let sync = self.sync.as_ref().map(|_| GridSync::new(volume(self.grid)));
        let (checked, claimed, finished) = Default::default();
        Self { kernel, arguments, sync, checked, claimed, finished, ..*self }
    }

    pub fn threads_per_block(&self) -> usize {
        volume(self.block) as usize
    }

    /// How many kernel threads must be able to run at once.
    pub fn threads_needed(&self) -> usize {
        self.threads_per_block() * if self.sync.is_some() { volume(self.grid) as usize } else { 1 }
    }

    /// Runs every block. This host thread is joined by one for each other core or, in a cooperative
    /// launch, by one for each other block.
    pub fn run(self: &Arc<Self>, physical: &Arc<PhysicalCpu>) -> Result<(), Error> {
        let blocks = volume(self.grid);
        self.begin_checks(physical)?;
        if self.sync.is_some() {
            (1..blocks).for_each(|block| self.start_beside(physical, block));
            self.run_batches(physical, iter::once(0..1));
        } else {
            for _ in 1..blocks.min(physical.cores as u64) {
                if !self.borrow_thread(physical) {
                    break;
                }
            }
            self.run_batches(physical, iter::from_fn(|| self.claim(physical.cores)));
        }
        physical.progress.wait(&self.finished.at(blocks))?;
        self.checked.get().inspect(|checked| checked.end());
        Ok(())
    }

    fn begin_checks(&self, physical: &PhysicalCpu) -> Result<(), Error> {
        let Some((program, sanitizer)) = self.kernel.program.clone().zip(physical.sanitizer())
        else {
            return Ok(());
        };
        let (&Self { tag, grid, block, .. }, kernel) = (self, self.kernel.name.clone());
        let shape =
            Shape { program, kernel, tag, grid, block, warp_size: physical.warp_size as usize };
        match sanitizer.begin_launch(shape) {
            Some(checked) => _ = self.checked.set(checked),
            None => physical.progress.fail(self.fault([0; 3], Cause::TooManyBlocks)),
        }
        physical.progress.check()
    }

    pub fn work(&self, block_index: [u32; 3], dynamic_shared: *mut u8) -> Work {
        Work {
            arguments: self.arguments.as_ptr(),
            grid: self.grid,
            block: self.block,
            block_index,
            first_thread: [0; 3],
            dynamic_shared,
            is_cooperative: self.sync.is_some().into(),
            scheduler: std::ptr::null(),
        }
    }

    pub fn fault(&self, block_index: [u32; 3], cause: Cause) -> Fault {
        Fault { kernel: self.kernel.name.clone(), tag: self.tag, block_index, cause }
    }

    /// Runs a block on a host thread of its own, since shared memory is thread-local.
    fn start_beside(self: &Arc<Self>, physical: &Arc<PhysicalCpu>, block: u64) {
        let (grid, device) = (self.clone(), physical.clone());
        let job = move || grid.run_batches(&device, iter::once(block..block + 1));
        if physical.pool.spawn(job).is_err() {
            physical.progress.fail(self.fault(self.block_index(block), Cause::NoStack));
        }
    }

    /// Sets one more host thread to run blocks. Returns false if none can be had.
    fn borrow_thread(self: &Arc<Self>, physical: &Arc<PhysicalCpu>) -> bool {
        let threads = self.threads_per_block();
        let (grid, device) = (self.clone(), physical.clone());
        let job = move || {
            grid.run_batches(&device, iter::from_fn(|| grid.claim(device.cores)));
            device.borrowed_threads.fetch_sub(threads, Relaxed);
        };
        let borrowed = physical.borrowed_threads.fetch_add(threads, Relaxed) + threads;
        let has_started = borrowed <= MAX_BORROWED_THREADS && physical.pool.spawn(job).is_ok();
        if !has_started {
            physical.borrowed_threads.fetch_sub(threads, Relaxed);
        }
        has_started
    }

    fn run_batches(
        self: &Arc<Self>,
        physical: &Arc<PhysicalCpu>,
        batches: impl Iterator<Item = Range<u64>>,
    ) {
        let mut runner = BlockRunner::new(physical.clone(), self.clone());
        let mut finished = 0;
        let byte = physical.unwritten_byte.load(Relaxed);
        for batch in batches {
            finished += batch.end - batch.start;
            let mut index = self.block_index(batch.start);
            for block in batch.clone() {
                if physical.progress.has_failed() {
                    return;
                }
                // A case's usual run, with `POISON_BYTE`, is timed, so it fills shared memory once
                // a batch. Other runs fill for each block, to expose use of the last block's data.
                if block == batch.start || byte != POISON_BYTE {
                    // SAFETY: the launch holds the module until this batch is counted as finished,
                    // and leaks it after a fault.
                    unsafe { runner.fill_shared_memory(byte) };
                }
                runner.run(index);
                index = index_after(index, self.grid).unwrap_or_default();
            }
        }
        // The runner returns its stacks before the launch ends, so that the next can reuse them.
        drop(runner);
        physical.progress.advance(&self.finished, finished);
    }

    /// Claims the next batch. Blocks start in order, so a block may wait for an earlier one.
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

fn check_shape(launch: &Launch) -> Result<(), String> {
    let &Launch { grid, block, shared_bytes, cooperative, .. } = launch;
    let fits = |size: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&size[i]));
    if !fits(block, [MAX_THREADS; 3]) || volume(block) > MAX_THREADS.into() {
        return Err(format!("invalid block {block:?}: a block has 1 to {MAX_THREADS} threads"));
    }
    if !fits(grid, MAX_GRID) {
        return Err(format!("invalid grid {grid:?}: a grid is from [1, 1, 1] to {MAX_GRID:?}"));
    }
    if shared_bytes > MAX_SHARED_BYTES {
        return Err(format!(
            "{shared_bytes} bytes of shared memory are too many: a block has {MAX_SHARED_BYTES}"
        ));
    }
    let most = MAX_COOPERATIVE_BLOCKS.min(MAX_COOPERATIVE_THREADS / volume(block));
    if cooperative && volume(grid) > most {
        return Err(format!(
            "invalid grid {grid:?}: a cooperative launch has up to {most} blocks of this size"
        ));
    }
    Ok(())
}

/// The product of the sides. A size that is within the limits keeps it under 2^63.
fn volume([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x) * u64::from(y) * u64::from(z)
}
