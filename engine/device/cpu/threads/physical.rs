//! The state that all logical CPU devices share.

use std::io::Write;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::sync::{Arc, Mutex};

use super::mapping::Mapper;
use super::output::Output;
use super::pool::Pool;
use super::progress::Progress;
use super::stacks::Stacks;
use crate::device::POISON_BYTE;
use crate::device::cpu::sanitizer::Sanitizer;
use crate::os::lock;

/// The default size of the heap, which is CUDA's too.
const HEAP_BYTES: usize = 8 << 20;

pub struct PhysicalCpu {
    pub cores: usize,
    pub warp_size: u32,
    /// The size of each logical device's heap.
    pub heap_bytes: AtomicUsize,
    /// The byte that shared memory and the heap hold until a kernel writes there.
    pub unwritten_byte: AtomicU8,
    pub mapper: Mapper,
    pub output: Output,
    pub pool: Pool,
    pub progress: Progress,
    pub stacks: Stacks,
    /// How many kernel threads the extra host threads are running, counted to limit their stacks.
    pub borrowed_threads: AtomicUsize,
    /// The current case's sanitizer, if it has one.
    pub sanitizer: Mutex<Option<Arc<Sanitizer>>>,
}

impl PhysicalCpu {
    pub fn new(stdout: Box<dyn Write + Send>, stderr: Box<dyn Write + Send>) -> Self {
        Self {
            cores: std::thread::available_parallelism().map_or(1, NonZero::get),
            warp_size: 64,
            heap_bytes: AtomicUsize::new(HEAP_BYTES),
            unwritten_byte: AtomicU8::new(POISON_BYTE),
            mapper: Mapper::default(),
            output: Output::new(stdout, stderr),
            pool: Pool::default(),
            progress: Progress::default(),
            stacks: Stacks::default(),
            borrowed_threads: AtomicUsize::new(0),
            sanitizer: Mutex::default(),
        }
    }

    pub fn sanitize(&self, peers: Vec<Range<usize>>) {
        self.mapper.isolate();
        *lock(&self.sanitizer) = Some(Arc::new(Sanitizer::new(peers)));
    }

    pub fn sanitizer(&self) -> Option<Arc<Sanitizer>> {
        lock(&self.sanitizer).clone()
    }
}
