//! A logical CPU device: it checks each operation, and queues it in the order that HIP would.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use super::event::{Event, Time};
use super::graph::{Graph, Replay};
use super::memory::{Memory, Owner};
use super::module::{Function, Module};
use super::operation::Operation;
use super::stream::Queue;
use crate::device::cpu::threads::{Heap, PhysicalCpu, SyncPoint, USABLE_STACK_BYTES};
use crate::device::{
    Address, Device, Error, ErrorKind, Extent, GraphError, GraphNode, Launch, Limit, MemoryKind,
    Place, Rows, StreamKind, Transfer,
};
use crate::module::{Image, Kernel, Variable};
use crate::os::lock;

pub struct CpuDevice {
    physical: Arc<PhysicalCpu>,
    memory: Arc<Memory>,
    id: Owner,
    heap: Arc<Heap>,
    queues: Mutex<Queues>,
}

#[derive(Default)]
struct Queues {
    null: Arc<Queue>,
    per_thread: HashMap<ThreadId, Arc<Queue>>,
    non_blocking: Vec<Arc<Queue>>,
}

pub enum Stream {
    NonBlocking(Arc<Queue>),
    Null,
    PerThread,
}

impl CpuDevice {
    pub(super) fn new(physical: Arc<PhysicalCpu>, memory: Arc<Memory>) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let (heap, queues) = Default::default();
        Self { physical, memory, id: OPENED.fetch_add(1, Ordering::Relaxed), heap, queues }
    }

    fn check(&self) -> Result<(), Error> {
        self.physical.progress.check()
    }

    /// Queues `operation`, if given, on `stream`. Returns the point at which the stream is done.
    ///
    /// The null stream and the per-thread streams wait for each other's earlier work.
    fn submit(&self, stream: &Stream, operation: Option<Operation>) -> Result<SyncPoint, Error> {
        self.check()?;
        let Queues { null, per_thread, .. } = &mut *lock(&self.queues);
        let (queue, earlier) = match stream {
            Stream::NonBlocking(queue) => (queue, Vec::new()),
            Stream::Null => (&*null, per_thread.values().map(|queue| queue.end()).collect()),
            Stream::PerThread => {
                (&*per_thread.entry(thread::current().id()).or_default(), vec![null.end()])
            }
        };
        let waits = earlier.into_iter().filter(|point| !point.is_reached()).map(Operation::Wait);
        waits.chain(operation).try_for_each(|next| queue.push(&self.physical, next))?;
        Ok(queue.end())
    }

    /// Queues the operation. With no stream, it uses the null stream and waits for the result.
    fn perform(&self, stream: Option<&Stream>, operation: Operation) -> Result<(), Error> {
        if stream.is_none() && self.submit(&Stream::Null, None)?.is_reached() {
            // The null stream is idle, so handing the work to another thread would only cost time.
            return operation.run(&self.physical);
        }
        let end = self.submit(stream.unwrap_or(&Stream::Null), Some(operation))?;
        if stream.is_none() { self.physical.progress.wait(&end) } else { Ok(()) }
    }

    fn ends(&self) -> Vec<SyncPoint> {
        let Queues { null, per_thread, non_blocking } = &*lock(&self.queues);
        let queues = per_thread.values().chain(non_blocking).chain([null]);
        queues.map(|queue| queue.end()).collect()
    }
}

impl Drop for CpuDevice {
    fn drop(&mut self) {
        // A kernel that is still running keeps its memory.
        if self.ends().iter().all(SyncPoint::is_reached) {
            self.memory.free_all(self.id);
        }
    }
}

impl Device for CpuDevice {
    type Stream = Stream;
    type Event = Event;
    type Module = Arc<Module>;
    type Function = Function;
    type PeerLink = ();
    type Graph = Arc<Graph>;

    /// Resizes the heap. The other limits are fixed, and accept any size that they already meet.
    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<(), Error> {
        let room = match limit {
            Limit::PrintfBuffer => usize::MAX,
            Limit::Stack => USABLE_STACK_BYTES,
            Limit::Heap => self.memory.capacity(),
        };
        if bytes > room {
            let message =
                format!("the CPU device's {limit} stops at {room} bytes, short of {bytes}");
            return Err(Error::lacking(message));
        }
        if limit == Limit::Heap {
            self.physical.heap_bytes.store(bytes, Ordering::Relaxed);
        }
        self.check()
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address, Error> {
        self.check()?;
        if kind == (MemoryKind::Pinned { coherent: Some(false) }) {
            return Err(Error::lacking("the CPU device has no memory that is not coherent"));
        }
        self.memory.allocate(&self.physical.mapper, self.id, kind, bytes)
    }

    unsafe fn free(&self, kind: MemoryKind, address: Address) -> Result<(), Error> {
        // Wait for all queued work first, as `hipFree` does.
        self.synchronize()?;
        let quarantined = self.physical.sanitizer().zip(self.memory.region(address, 0).ok());
        self.memory.free(kind, address)?;
        if let Some((sanitizer, freed)) = quarantined {
            freed.discard();
            sanitizer.free_buffer(address as usize, Box::new(freed));
        }
        Ok(())
    }

    fn link(&self, _peer: &Self) -> Result<(), Error> {
        self.check()
    }

    fn load(&self, image: &Image) -> Result<Arc<Module>, Error> {
        self.check()?;
        let module = Module::load(image, self.physical.warp_size, self.heap.clone())?;
        if let Some(sanitizer) = self.physical.sanitizer() {
            let unchecked = "a module with a `[profile]`, or a `binary`, cannot be sanitized";
            sanitizer
                .add_variables(module.program.as_ref().ok_or_else(|| Error::lacking(unchecked))?);
        }
        Ok(Arc::new(module))
    }

    fn function(&self, module: &Arc<Module>, kernel: &Kernel) -> Result<Function, Error> {
        self.check()?;
        module.function(kernel)
    }

    fn variable(
        &self,
        module: &Arc<Module>,
        variable: &Variable,
    ) -> Result<(Address, usize), Error> {
        self.check()?;
        let (address, bytes) = module.variable(variable)?;
        self.memory.adopt(self.id, module.clone(), address, bytes);
        Ok((address, bytes))
    }

    /// Registers a buffer with the sanitizer. A module's variable was registered when it loaded.
    fn name_memory(&self, extent: &Extent) {
        let Some(sanitizer) = self.physical.sanitizer() else { return };
        match self.memory.region(extent.address, 0).map(|region| region.allocated()) {
            Ok(None) => {}
            allocation => sanitizer.add_buffer(extent, allocation.ok().flatten()),
        }
    }

    fn mark_unwritten(&self, address: Address, width: usize, stride: usize, count: usize) {
        let Some(sanitizer) = self.physical.sanitizer() else { return };
        sanitizer.mark_unwritten(address as usize, width, stride, count);
    }

    fn mark_written(&self, address: Address, bytes: usize) {
        let Some(sanitizer) = self.physical.sanitizer() else { return };
        sanitizer.mark_written(address as usize, bytes);
    }

    fn confirm_output(&self, _module: &Arc<Module>) -> Result<(), Error> {
        self.physical.output.flush();
        if self.physical.output.is_incomplete() {
            let message = "some of the kernels' output could not be formatted or written";
            return Err(Error::new(ErrorKind::OutputLost, message));
        }
        Ok(())
    }

    fn stream(&self, kind: StreamKind) -> Result<Stream, Error> {
        self.check()?;
        Ok(match kind {
            StreamKind::Null => Stream::Null,
            StreamKind::PerThread => Stream::PerThread,
            StreamKind::NonBlocking => {
                let queue = Arc::<Queue>::default();
                lock(&self.queues).non_blocking.push(queue.clone());
                Stream::NonBlocking(queue)
            }
        })
    }

    fn event(&self) -> Result<Event, Error> {
        self.check().map(|()| Event::new(false))
    }

    fn timer(&self) -> Result<Event, Error> {
        self.check().map(|()| Event::new(true))
    }

    fn seconds_between(&self, from: &Event, to: &Event) -> Result<f64, Error> {
        self.check()?;
        from.seconds_until(to)
    }

    fn record(&self, event: &Event, stream: &Stream) -> Result<(), Error> {
        let time = Time::default();
        let operation = event.is_timer.then(|| Operation::TakeTime(time.clone()));
        event.set(self.submit(stream, operation)?, time);
        Ok(())
    }

    fn stream_wait(&self, stream: &Stream, event: &Event) -> Result<(), Error> {
        let awaited = event.point().filter(|point| !point.is_reached());
        self.submit(stream, awaited.map(Operation::Wait)).map(drop)
    }

    fn is_reached(&self, event: &Event) -> Result<bool, Error> {
        let is_reached = event.point().is_none_or(|point| point.is_reached());
        self.check().map(|()| is_reached)
    }

    fn synchronize_event(&self, event: &Event) -> Result<(), Error> {
        event.point().map_or_else(|| self.check(), |point| self.physical.progress.wait(&point))
    }

    fn synchronize_stream(&self, stream: &Stream) -> Result<(), Error> {
        self.physical.progress.wait(&self.submit(stream, None)?)
    }

    fn synchronize(&self) -> Result<(), Error> {
        self.ends().iter().try_for_each(|end| self.physical.progress.wait(end))
    }

    unsafe fn copy(&self, transfer: &Transfer, stream: Option<&Stream>) -> Result<(), Error> {
        let rows = Rows { count: 1, from_pitch: transfer.bytes, to_pitch: transfer.bytes };
        // SAFETY: one row is the same bytes as the plain copy, for which the caller vouches.
        unsafe { self.copy_rows(transfer, rows, stream) }
    }

    unsafe fn copy_rows(
        &self,
        transfer: &Transfer,
        rows: Rows,
        stream: Option<&Stream>,
    ) -> Result<(), Error> {
        self.check()?;
        let copy = Operation::copy(&self.memory, transfer, Some(rows))?;
        copy.map_or(Ok(()), |copy| self.perform(stream, copy))
    }

    /// The CPU has one memory, so nothing moves, and this only checks its arguments.
    fn prefetch(
        &self,
        address: Address,
        bytes: usize,
        to: Place,
        stream: &Stream,
    ) -> Result<(), Error> {
        if !matches!(to, Place::Host | Place::Device(0)) {
            return Err(Error::invalid("a prefetch goes to the host or to a device"));
        }
        self.memory.side((Place::Managed, address), bytes)?;
        self.submit(stream, None).map(drop)
    }

    unsafe fn fill(
        &self,
        address: Address,
        pattern: &[u8],
        count: usize,
        stream: Option<&Stream>,
    ) -> Result<(), Error> {
        self.check()?;
        self.perform(stream, Operation::fill(&self.memory, address, pattern, count)?)
    }

    unsafe fn launch(
        &self,
        function: &Function,
        launch: &Launch,
        stream: &Stream,
    ) -> Result<(), Error> {
        self.check()?;
        self.perform(Some(stream), Operation::launch(function, launch)?)
    }

    unsafe fn graph(&self, nodes: &[GraphNode<'_, Self>]) -> Result<Arc<Graph>, GraphError> {
        self.check()?;
        Graph::new(&self.memory, nodes).map(Arc::new)
    }

    unsafe fn replay(&self, graph: &Arc<Graph>, stream: &Stream) -> Result<(), Error> {
        let replay = Arc::new(Replay::new(graph.clone()));
        replay.record_events();
        self.perform(Some(stream), Operation::Replay(replay))
    }
}
