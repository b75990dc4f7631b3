//! The `Device` trait for a GPU that one of liboffload's plugins drives.

use std::convert::Infallible;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, Weak};

use super::api::{Api, DeviceHandle, Handle, Plugin, ol, pointer};
use super::arguments::Layout;
use super::library::Runtime;
use super::owned::{Marker, Program, Queue};
use super::sys::{ol_dimensions_t, ol_kernel_launch_size_args_t, ol_symbol_impl_t};
use super::{allocation_type, filled_bytes, no_device, refuse_per_thread};
use crate::device::{
    Address, Device, DeviceFacts, Error, ErrorKind, Launch, MemoryKind, Place, StreamKind, Transfer,
};
use crate::module::{Image, Kernel};
use crate::os::lock;

#[derive(Clone, Copy)]
pub struct Gpu {
    api: &'static Api,
    plugin: Plugin,
    host: DeviceHandle,
    own: &'static Physical,
    all: &'static [Physical],
}

/// What the logical devices on one GPU share.
struct Physical {
    handle: DeviceHandle,
    facts: DeviceFacts,
    /// The live queues. liboffload cannot wait for a whole device, so `synchronize` waits for each.
    queues: Mutex<Vec<Weak<Queue>>>,
    /// The queue that serves as the null stream. It is made on first use.
    default_queue: Mutex<Option<Arc<Queue>>>,
}

/// A reusable event. liboffload's own (a `Marker`) is recorded only once, so this holds the latest.
#[derive(Default)]
pub struct Event(Mutex<Option<Arc<Marker>>>);

impl Event {
    fn marker(&self) -> Result<Arc<Marker>, Error> {
        lock(&self.0).clone().ok_or_else(|| Error::invalid("the event has not been recorded"))
    }
}

pub struct Function {
    kernel: Handle<ol_symbol_impl_t>,
    layout: Layout,
}

impl Gpu {
    pub(super) fn all(
        runtime: &Runtime,
        plugin: Plugin,
        handles: &[DeviceHandle],
        facts: &[DeviceFacts],
    ) -> Vec<Self> {
        let all = handles.iter().zip(facts).map(|(&handle, facts)| Physical {
            handle,
            facts: facts.clone(),
            queues: Mutex::default(),
            default_queue: Mutex::default(),
        });
        let all = &*Vec::from_iter(all).leak();
        let Runtime { api, host, .. } = *runtime;
        all.iter().map(|own| Self { api, plugin, host, own, all }).collect()
    }

    fn new_queue(&self) -> Result<Arc<Queue>, Error> {
        let queue = Arc::new(Queue::new(self.api, self.own.handle)?);
        let mut queues = lock(&self.own.queues);
        queues.retain(|other| other.strong_count() > 0);
        queues.push(Arc::downgrade(&queue));
        Ok(queue)
    }

    fn default_queue(&self) -> Result<Arc<Queue>, Error> {
        let mut kept = lock(&self.own.default_queue);
        match &*kept {
            Some(queue) => Ok(queue.clone()),
            None => Ok(kept.insert(self.new_queue()?).clone()),
        }
    }

    fn locate(&self, (place, address): (Place, Address)) -> Result<(DeviceHandle, Address), Error> {
        let device = match place {
            Place::Host => self.host,
            Place::Managed => self.own.handle,
            Place::Device(index) => self.all.get(index).ok_or_else(|| no_device(index))?.handle,
        };
        Ok((device, address))
    }

    /// Refuses a launch that does not fit the GPU. CUDA's driver does so itself, but HSA does not.
    fn check_shape(&self, Launch { grid, block, .. }: &Launch) -> Result<(), Error> {
        let facts = &self.own.facts;
        let axis_fits = |axis: usize| {
            let threads = u64::from(grid[axis]) * u64::from(block[axis]);
            block[axis] <= facts.max_threads_dim[axis]
                && (1..=facts.max_grid_size[axis].into()).contains(&threads)
        };
        let threads = block.iter().fold(1u32, |product, &side| product.saturating_mul(side));
        let fits = (0..3).all(axis_fits) && threads <= facts.max_threads_per_block;
        if fits || self.plugin == Plugin::Cuda {
            return Ok(());
        }
        let message = format!("a grid of {grid:?} with blocks of {block:?} does not fit the GPU");
        Err(Error::new(ErrorKind::InvalidLaunch, message))
    }
}

impl Device for Gpu {
    type Stream = Arc<Queue>;
    type Event = Event;
    type Module = Program;
    type Function = Function;
    type PeerLink = ();
    type Graph = Infallible;

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address, Error> {
        let (kind, mut start) = (allocation_type(kind)?, null_mut());
        // SAFETY: devices are never released, and the result is stored in a local.
        unsafe {
            ol!(self.api, olMemAlloc(self.own.handle.0, kind, bytes.max(1), &raw mut start))
        }?;
        if start.is_null() {
            return Err(Error::new(ErrorKind::OutOfMemory, "olMemAlloc gave no memory"));
        }
        Ok(start.expose_provenance() as Address)
    }

    unsafe fn free(&self, _: MemoryKind, address: Address) -> Result<(), Error> {
        // Wait as `hipFree` does, or liboffload would put memory that is in use back in its pool.
        self.synchronize()?;
        // SAFETY: the caller holds no reference into the memory, and an unknown address is refused.
        unsafe { ol!(self.api, olMemFree(pointer(address))) }
    }

    fn link(&self, peer: &Self) -> Result<(), Error> {
        if std::ptr::eq(self.own, peer.own) {
            return Ok(());
        }
        Err(Error::lacking("liboffload cannot let one GPU's kernels use another's memory"))
    }

    fn load(&self, image: &Image) -> Result<Program, Error> {
        if !self.own.facts.kernels {
            return Err(Error::lacking("hipscen builds no kernels for this liboffload plugin"));
        }
        if image.prints {
            return Err(Error::lacking("liboffload cannot tell whether printf dropped lines"));
        }
        // Plugins read any image as ELF, and liboffload cannot choose among a bundle's targets.
        if !image.bytes.starts_with(b"\x7fELF") {
            return Err(Error::lacking(
                "liboffload loads a code object or cubin, not a bundle or PTX",
            ));
        }
        Program::load(self.api, self.own.handle, &image.bytes)
    }

    fn function(&self, module: &Program, kernel: &Kernel) -> Result<Function, Error> {
        let symbol = CString::new(kernel.symbol.as_str())
            .map_err(|_| Error::invalid("a kernel's symbol holds a NUL"))?;
        Ok(Function { kernel: module.kernel(&symbol)?, layout: Layout::of(kernel)? })
    }

    /// No output can have been lost, since `load` refuses a module that prints.
    fn confirm_output(&self, _: &Program) -> Result<(), Error> {
        Ok(())
    }

    fn stream(&self, kind: StreamKind) -> Result<Arc<Queue>, Error> {
        refuse_per_thread(kind)?;
        if kind == StreamKind::Null { self.default_queue() } else { self.new_queue() }
    }

    fn event(&self) -> Result<Event, Error> {
        Ok(Event::default())
    }

    fn record(&self, event: &Event, stream: &Arc<Queue>) -> Result<(), Error> {
        *lock(&event.0) = Some(Arc::new(Marker::at_end_of(stream)?));
        Ok(())
    }

    fn stream_wait(&self, stream: &Arc<Queue>, event: &Event) -> Result<(), Error> {
        stream.wait_for(&*event.marker()?)
    }

    fn is_reached(&self, event: &Event) -> Result<bool, Error> {
        event.marker()?.is_reached()
    }

    fn synchronize_event(&self, event: &Event) -> Result<(), Error> {
        event.marker()?.synchronize()
    }

    fn synchronize_stream(&self, stream: &Arc<Queue>) -> Result<(), Error> {
        stream.synchronize()
    }

    fn synchronize(&self) -> Result<(), Error> {
        let queues: Vec<_> = lock(&self.own.queues).iter().filter_map(Weak::upgrade).collect();
        queues.iter().try_for_each(|queue| queue.synchronize())
    }

    unsafe fn copy(&self, transfer: &Transfer, stream: Option<&Arc<Queue>>) -> Result<(), Error> {
        let (from, to) = (self.locate(transfer.from)?, self.locate(transfer.to)?);
        let queue = match stream {
            Some(stream) => stream.handle(),
            None => self.default_queue()?.synchronize().map(|()| null_mut())?,
        };
        // SAFETY: the caller vouches for host memory, and the stream is borrowed.
        unsafe { self.api.copy(queue, to, from, transfer.bytes) }
    }

    unsafe fn fill(
        &self,
        address: Address,
        pattern: &[u8],
        count: usize,
        stream: Option<&Arc<Queue>>,
    ) -> Result<(), Error> {
        let Some(queue) = stream else {
            // liboffload fills only on a queue.
            let queue = self.default_queue()?;
            // SAFETY: the caller vouches for host memory.
            return unsafe { self.fill(address, pattern, count, Some(&queue)) }
                .and_then(|()| queue.synchronize());
        };
        let bytes = filled_bytes(pattern, count)?;
        let (to, width, pattern) = (pointer(address), pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the caller vouches for host memory, and the pattern is read during the call.
        unsafe { ol!(self.api, olMemFill(queue.handle(), to, width, pattern, bytes)) }
    }

    unsafe fn launch(
        &self,
        function: &Function,
        launch: &Launch,
        stream: &Arc<Queue>,
    ) -> Result<(), Error> {
        self.check_shape(launch)?;
        let dimensions = |[x, y, z]: [u32; 3]| ol_dimensions_t { x, y, z };
        let shape = ol_kernel_launch_size_args_t {
            Dimensions: 3,
            NumGroups: dimensions(launch.grid),
            GroupSize: dimensions(launch.block),
            DynSharedMemory: launch.shared_bytes as usize,
        };
        let block = function.layout.pack(launch.arguments)?;
        let data = if block.is_empty() { std::ptr::null() } else { block.as_ptr().cast() };
        let (queue, device, kernel) = (stream.handle(), self.own.handle.0, function.kernel.0);
        // SAFETY: the caller vouches for the kernel and its arguments, which the call copies.
        unsafe { ol!(self.api, olLaunchKernel(queue, device, kernel, data, block.len(), &shape)) }
    }
}
