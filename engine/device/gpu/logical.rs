//! The `Device` trait for HIP and CUDA: a logical device, which is one case's view of a GPU.

use std::ffi::CString;

use super::api::{Function, Pattern, Route};
use super::exports::Exports;
use super::graph::Graph;
use super::owned::{Event, Module, PeerLink, Stream};
use super::physical::Physical;
use super::raw;
use crate::device::{
    Address, Call, CallArgument, Device, Error, ErrorKind, GraphError, GraphNode, Launch, Limit,
    MemoryKind, Place, Property, Rows, StreamKind, Transfer,
};
use crate::module::{Image, Kernel, Variable};
use crate::target::Vendor;

pub struct Gpu {
    own: &'static Physical,
    all: &'static [Physical],
    exports: &'static Exports,
}

impl Gpu {
    pub(super) fn open(
        all: &'static [Physical],
        exports: &'static Exports,
        ordinal: usize,
    ) -> Result<Self, Error> {
        let own = physical(all, ordinal)?;
        own.enter()?;
        Ok(Self { own, all, exports })
    }

    pub(super) fn physical(&self) -> &'static Physical {
        self.own
    }

    pub(super) fn route(&self, from: Place, to: Place) -> Result<Route, Error> {
        Ok(match (from, to) {
            (Place::Host, Place::Host) => {
                return Err(Error::invalid("a copy names no device memory"));
            }
            (Place::Managed, _) | (_, Place::Managed) => Route::Inferred,
            (Place::Host, Place::Device(_)) => Route::Upload,
            (Place::Device(_), Place::Host) => Route::Download,
            (Place::Device(from), Place::Device(to)) if from == to => Route::WithinDevice,
            (Place::Device(from), Place::Device(to)) => Route::Peer {
                from: physical(self.all, from)?.context()?,
                to: physical(self.all, to)?.context()?,
            },
        })
    }
}

impl Device for Gpu {
    type Stream = Stream;
    type Event = Event;
    type Module = Module;
    type Function = Function;
    type PeerLink = PeerLink;
    type Graph = Graph;

    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<(), Error> {
        let api = self.own.enter()?;
        let is_printf = limit == Limit::PrintfBuffer;
        let settled = match api.set_limit(limit, bytes) {
            Ok(settled) => settled,
            Err(failure) if failure.kind() != ErrorKind::NotSupported => return Err(failure.into()),
            // HIP's printf waits for the host, so it needs no buffer and meets any limit.
            Err(_) if is_printf && api.vendor() == Vendor::Amd => return Ok(()),
            Err(failure) => {
                return Err(Error::lacking(format!("this GPU's {limit} cannot be set: {failure}")));
            }
        };
        if is_printf && api.vendor() == Vendor::Nvidia {
            self.own.printf().set_capacity(settled);
        }
        if settled < bytes {
            let message = format!("this GPU's {limit} stops at {settled} bytes, short of {bytes}");
            return Err(Error::lacking(message));
        }
        Ok(())
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address, Error> {
        let api = self.own.enter()?;
        match kind {
            // HIP would silently give pinned memory in its place.
            MemoryKind::Managed if !self.own.facts.managed_memory => {
                Err(Error::lacking("this GPU has no managed memory"))
            }
            MemoryKind::Pinned { coherent: Some(false) } if api.vendor() == Vendor::Nvidia => {
                Err(Error::lacking("CUDA has no pinned memory that is not coherent"))
            }
            _ => Ok(api.allocate(kind, bytes.max(1))?),
        }
    }

    unsafe fn free(&self, kind: MemoryKind, address: Address) -> Result<(), Error> {
        if address == 0 {
            return Err(Error::invalid("the null address is not allocated"));
        }
        // SAFETY: the caller holds no reference into the allocation.
        Ok(unsafe { self.own.enter()?.free(kind, address) }?)
    }

    fn link(&self, peer: &Self) -> Result<PeerLink, Error> {
        Ok(PeerLink::new(self.own, peer.own)?)
    }

    fn load(&self, image: &Image) -> Result<Module, Error> {
        Module::load(self.own, image)
    }

    fn function(&self, module: &Module, kernel: &Kernel) -> Result<Function, Error> {
        let symbol = CString::new(kernel.symbol.as_str())
            .map_err(|_| Error::invalid("a kernel's symbol holds a NUL"))?;
        Ok(module.function(&symbol, &kernel.parameters)?)
    }

    fn variable(&self, module: &Module, variable: &Variable) -> Result<(Address, usize), Error> {
        let symbol = CString::new(variable.symbol.as_str())
            .map_err(|_| Error::invalid("a variable's symbol holds a NUL"))?;
        let found = module
            .variable(&symbol)?
            .ok_or_else(|| Error::invalid("the module has no such variable"))?;
        let Some(bytes) = variable.bytes.filter(|_| variable.is_indirect) else { return Ok(found) };
        let mut address: Address = 0;
        let out = (&raw mut address).expose_provenance() as Address;
        // SAFETY: the call is synchronous, and writes the one word that `address` has room for.
        unsafe {
            self.own.enter()?.copy(Route::Download, out, found.0, size_of::<Address>(), None)
        }?;
        Ok((address, bytes))
    }

    fn confirm_output(&self, module: &Module) -> Result<(), Error> {
        module.confirm_output()
    }

    fn stream(&self, kind: StreamKind) -> Result<Stream, Error> {
        Ok(Stream::new(self.own, kind)?)
    }

    fn stream_handle(&self, stream: &Stream) -> u64 {
        stream.0.handle.as_word()
    }

    fn event(&self) -> Result<Event, Error> {
        Ok(Event::new(self.own, false)?)
    }

    fn timer(&self) -> Result<Event, Error> {
        Ok(Event::new(self.own, true)?)
    }

    fn seconds_between(&self, from: &Event, to: &Event) -> Result<f64, Error> {
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        match unsafe { self.own.enter()?.seconds_between(from.0.handle, to.0.handle) } {
            Err(failure) if failure.is_missing() => Err(Error::lacking(failure.to_string())),
            seconds => Ok(seconds?),
        }
    }

    fn record(&self, event: &Event, stream: &Stream) -> Result<(), Error> {
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.record(event.0.handle, stream.0.handle) }?)
    }

    fn stream_wait(&self, stream: &Stream, event: &Event) -> Result<(), Error> {
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.stream_wait(stream.0.handle, event.0.handle) }?)
    }

    fn is_reached(&self, event: &Event) -> Result<bool, Error> {
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.is_reached(event.0.handle) }?)
    }

    fn synchronize_event(&self, event: &Event) -> Result<(), Error> {
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.synchronize_event(event.0.handle) }?)
    }

    fn synchronize_stream(&self, stream: &Stream) -> Result<(), Error> {
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.synchronize_stream(stream.0.handle) }?)
    }

    fn synchronize(&self) -> Result<(), Error> {
        Ok(self.own.enter()?.synchronize()?)
    }

    unsafe fn copy(&self, transfer: &Transfer, stream: Option<&Stream>) -> Result<(), Error> {
        let Transfer { from: (source, from), to: (target, to), bytes } = *transfer;
        let route = self.route(source, target)?;
        // SAFETY: the caller vouches for host memory, and the stream is borrowed.
        Ok(unsafe {
            self.own.enter()?.copy(route, to, from, bytes, stream.map(|stream| stream.0.handle))
        }?)
    }

    unsafe fn copy_rows(
        &self,
        transfer: &Transfer,
        rows: Rows,
        stream: Option<&Stream>,
    ) -> Result<(), Error> {
        let Transfer { from: (source, from), to: (target, to), bytes } = *transfer;
        let route = self.route(source, target)?;
        let (api, stream) = (self.own.enter()?, stream.map(|stream| stream.0.handle));
        // SAFETY: the caller vouches for host memory, and the stream is borrowed.
        Ok(unsafe { api.copy_rows(route, to, from, bytes, rows, stream) }?)
    }

    fn prefetch(
        &self,
        address: Address,
        bytes: usize,
        to: Place,
        stream: &Stream,
    ) -> Result<(), Error> {
        let target = match to {
            Place::Host => None,
            Place::Device(ordinal) => Some(physical(self.all, ordinal)?),
            Place::Managed => {
                return Err(Error::invalid("a prefetch goes to the host or to a device"));
            }
        };
        let is_able = |gpu: &Physical| {
            gpu.facts.properties["concurrent_managed_access"] == Property::Flag(true)
        };
        if let Some(gpu) = target.into_iter().chain([self.own]).find(|gpu| !is_able(gpu)) {
            let ordinal = gpu.ordinal;
            let message =
                format!("GPU {ordinal} lacks the concurrent managed access that a prefetch needs");
            return Err(Error::lacking(message));
        }
        let target = target.map(|gpu| gpu.ordinal);
        // SAFETY: each handle is of the right kind, and is live while its owner is borrowed.
        Ok(unsafe { self.own.enter()?.prefetch(address, bytes, target, stream.0.handle) }?)
    }

    unsafe fn fill(
        &self,
        address: Address,
        pattern: &[u8],
        count: usize,
        stream: Option<&Stream>,
    ) -> Result<(), Error> {
        let pattern = Pattern::try_from(pattern)?;
        // SAFETY: the caller vouches for host memory, and the stream is borrowed.
        Ok(unsafe {
            self.own.enter()?.fill(address, pattern, count, stream.map(|stream| stream.0.handle))
        }?)
    }

    unsafe fn launch(
        &self,
        function: &Function,
        launch: &Launch,
        stream: &Stream,
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the function and its arguments; the stream is borrowed.
        Ok(unsafe { self.own.enter()?.launch(function, launch, stream.0.handle) }?)
    }

    unsafe fn graph(&self, nodes: &[GraphNode<'_, Self>]) -> Result<Graph, GraphError> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { Graph::new(self.own, nodes) }
    }

    unsafe fn replay(&self, graph: &Graph, stream: &Stream) -> Result<(), Error> {
        // SAFETY: the caller vouches for the nodes, and the graph and the stream are borrowed.
        Ok(unsafe { self.own.enter()?.launch_graph(graph.0.handle, stream.0.handle) }?)
    }

    fn call(
        &self,
        name: &str,
        arguments: &[CallArgument],
        returns_status: bool,
    ) -> Result<Call, Error> {
        raw::prepare(self.own, self.exports, name, arguments, returns_status)
    }
}

pub(super) fn physical(
    all: &'static [Physical],
    ordinal: usize,
) -> Result<&'static Physical, Error> {
    all.get(ordinal).ok_or_else(|| Error::invalid(format!("there is no GPU {ordinal}")))
}
