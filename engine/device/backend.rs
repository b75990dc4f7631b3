//! The traits that every backend implements, `Backend` and `Device`, and their argument types.

use std::ops::Range;

use super::{
    Call, CallArgument, DeviceFacts, Error, Finding, GraphError, GraphNode, Properties,
    RuntimeFacts, exit, facts,
};
use crate::module::{Compiler, Image, Kernel, Variable};

const NO_TIMERS: &str = "this backend has no events that take the time";
const NO_GRAPHS: &str = "this backend has no graphs";

/// Fills memory that nothing has written. It reads as NaN in any float, and -1 in any integer.
pub const POISON_BYTE: u8 = 0xff;

/// A loaded runtime, such as HIP's. It lives as long as its worker, the process that runs cases.
pub trait Backend: Sync {
    type Device: Device;

    fn runtime(&self) -> &RuntimeFacts;

    /// The physical devices, by ordinal.
    fn devices(&self) -> &[DeviceFacts];

    /// The current value of each of [`super::SETTING_NAMES`]. Asking may create a context.
    fn settings(&self, ordinal: usize) -> Result<Properties, Error> {
        self.open(ordinal).map(|_| facts::in_order(&super::SETTING_NAMES, []))
    }

    /// The device's free memory in bytes, if the runtime will say. Asking may create a context.
    fn free_memory(&self, _ordinal: usize) -> Option<u64> {
        None
    }

    /// This backend's compiler. It is loaded on first use, since a case with no kernels needs none.
    fn compiler(&self) -> Result<&dyn Compiler, super::Unavailable>;

    /// Opens a logical device for one case. Several may share one physical device.
    fn open(&self, ordinal: usize) -> Result<Self::Device, Error>;

    /// Writes all that finished kernels have printed to this process's stdout and stderr.
    fn flush_output(&self);

    /// Turns the sanitizer on for the next case, whose kernels must be compiled for it. Each of the
    /// sorted `peers` is a range of [`Launch::tag`]s whose launches have no order among themselves.
    fn sanitize(&self, _peers: Vec<Range<usize>>) -> Result<(), Error> {
        Err(Error::lacking("this backend has no sanitizer"))
    }

    fn stop_sanitizing(&self) {}

    /// Sets the byte that later kernels find in shared memory and the heap before they
    /// write there, if the backend controls that. It starts as [`POISON_BYTE`].
    fn set_unwritten_byte(&self, _byte: u8) {}

    /// What the sanitizer has found since it was last asked.
    fn take_findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// Whether the runtime's own library exports this function, which [`Device::call`] then finds.
    fn has_entry_point(&self, _name: &str) -> bool {
        false
    }

    /// Whether one graph may hold the nodes of several physical devices. Logical devices that
    /// share a physical one can always share a graph.
    fn graphs_span_devices(&self) -> bool {
        true
    }

    /// Runs `action` when the process calls `exit`: after earlier actions, and after the exit
    /// handlers that the runtime has registered since it was opened.
    fn at_exit(&self, action: Box<dyn FnOnce() + Send>) {
        exit::defer(action);
    }
}

/// One logical device. Any thread may call any method, with any device current.
///
/// Streams, events, graphs, modules and peer links release themselves when dropped. The caller
/// drops them only when the device is idle. After a fatal error it leaks them and exits.
pub trait Device: Send + Sync + Sized {
    type Stream: Send + Sync;
    type Event: Send + Sync;
    type Module: Send + Sync;
    /// A kernel, which is valid while its module is loaded.
    type Function: Send + Sync;
    type PeerLink: Send + Sync;
    type Graph: Send + Sync;

    /// Sets a limit for the physical device until the process ends. Call it before any `load`.
    fn set_limit(&self, limit: Limit, _bytes: usize) -> Result<(), Error> {
        Err(Error::lacking(format!("this backend has no {limit} to set")))
    }

    /// Allocates memory that is aligned to 256 bytes. `bytes` must not be 0.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address, Error>;

    /// Frees an allocation. Returns an error if `address` is not allocated.
    ///
    /// # Safety
    /// The host holds no reference into the allocation.
    unsafe fn free(&self, kind: MemoryKind, address: Address) -> Result<(), Error>;

    /// Lets this device's kernels use `peer`'s memory while any link to that peer lives.
    fn link(&self, peer: &Self) -> Result<Self::PeerLink, Error>;

    /// Loads `image`. Each loaded module has variables of its own, at their initial values.
    fn load(&self, image: &Image) -> Result<Self::Module, Error>;

    fn function(&self, module: &Self::Module, kernel: &Kernel) -> Result<Self::Function, Error>;

    /// The address and size of a `__device__` variable, which is in this device's memory.
    fn variable(
        &self,
        _module: &Self::Module,
        _variable: &Variable,
    ) -> Result<(Address, usize), Error> {
        Err(Error::lacking("this backend cannot reach a module's variables"))
    }

    /// Gives a sanitizer the name and bounds of a buffer, once it has its initial values.
    fn name_memory(&self, _extent: &Extent) {}

    /// Tells a sanitizer that `count` runs of `width` bytes, `stride` apart, count as unwritten.
    fn mark_unwritten(&self, _address: Address, _width: usize, _stride: usize, _count: usize) {}

    /// Tells a sanitizer of what the host itself has written to pinned or managed memory.
    fn mark_written(&self, _address: Address, _bytes: usize) {}

    /// Fails if any output of the module's kernels may have been dropped. The device must be idle.
    fn confirm_output(&self, module: &Self::Module) -> Result<(), Error>;

    fn stream(&self, kind: StreamKind) -> Result<Self::Stream, Error>;

    /// The stream's raw handle, for passing to the runtime's functions in a [`Device::call`].
    fn stream_handle(&self, _stream: &Self::Stream) -> u64 {
        0
    }

    fn event(&self) -> Result<Self::Event, Error>;

    /// Creates an event that also records the time at which it is reached.
    fn timer(&self) -> Result<Self::Event, Error> {
        Err(Error::lacking(NO_TIMERS))
    }

    /// The time between two of this device's timers, both reached. Negative if `to` came first.
    fn seconds_between(&self, _from: &Self::Event, _to: &Self::Event) -> Result<f64, Error> {
        Err(Error::lacking(NO_TIMERS))
    }

    /// Records the event at the end of the stream. Both must belong to this device.
    fn record(&self, event: &Self::Event, stream: &Self::Stream) -> Result<(), Error>;

    /// Holds later work on `stream` until `event`, which any device may have recorded.
    fn stream_wait(&self, stream: &Self::Stream, event: &Self::Event) -> Result<(), Error>;

    /// Whether this device's recorded event has been reached. It does not wait.
    fn is_reached(&self, event: &Self::Event) -> Result<bool, Error>;

    fn synchronize_event(&self, event: &Self::Event) -> Result<(), Error>;

    fn synchronize_stream(&self, stream: &Self::Stream) -> Result<(), Error>;

    fn synchronize(&self) -> Result<(), Error>;

    /// Queues a copy. With no stream it is the runtime's synchronous call, on the null stream.
    ///
    /// # Safety
    /// Any host memory stays allocated, and untouched by the host, until the copy completes.
    unsafe fn copy(&self, transfer: &Transfer, stream: Option<&Self::Stream>) -> Result<(), Error>;

    /// The runtime's 2D copy, of rows that are each `transfer.bytes` wide.
    ///
    /// # Safety
    /// As for [`Device::copy`].
    unsafe fn copy_rows(
        &self,
        _transfer: &Transfer,
        _rows: Rows,
        _stream: Option<&Self::Stream>,
    ) -> Result<(), Error> {
        Err(Error::lacking("this backend has no 2D copy"))
    }

    /// Queues a move of managed memory to the host or to a device.
    fn prefetch(
        &self,
        _address: Address,
        _bytes: usize,
        _to: Place,
        _stream: &Self::Stream,
    ) -> Result<(), Error> {
        Err(Error::lacking("this backend cannot prefetch"))
    }

    /// Writes `pattern`, of 1, 2 or 4 bytes, `count` times to device, pinned or managed memory.
    /// With no stream it is the runtime's synchronous call, on the null stream.
    ///
    /// # Safety
    /// As for [`Device::copy`].
    unsafe fn fill(
        &self,
        address: Address,
        pattern: &[u8],
        count: usize,
        stream: Option<&Self::Stream>,
    ) -> Result<(), Error>;

    /// # Safety
    /// The arguments match the kernel's parameters, and the function's module stays loaded until
    /// it completes. A kernel is user code and can do anything, so only a worker calls this.
    unsafe fn launch(
        &self,
        function: &Self::Function,
        launch: &Launch,
        stream: &Self::Stream,
    ) -> Result<(), Error>;

    /// Builds a graph that is ready to replay. None of its work is done yet.
    ///
    /// # Safety
    /// Each launch's arguments match its kernel's parameters.
    unsafe fn graph(&self, _nodes: &[GraphNode<'_, Self>]) -> Result<Self::Graph, GraphError> {
        Err(Error::lacking(NO_GRAPHS).into())
    }

    /// Queues one launch of this device's graph. All its nodes, whichever their devices, count as
    /// work on `stream`.
    ///
    /// # Safety
    /// The nodes' memory, modules and events are live, and what [`Device::copy`] and
    /// [`Device::launch`] ask holds of each node.
    unsafe fn replay(&self, _graph: &Self::Graph, _stream: &Self::Stream) -> Result<(), Error> {
        Err(Error::lacking(NO_GRAPHS))
    }

    /// Prepares a call of one of the runtime's own functions. With `returns_status`, any result
    /// but success is the call's error.
    fn call(
        &self,
        _name: &str,
        _arguments: &[CallArgument],
        _returns_status: bool,
    ) -> Result<Call, Error> {
        Err(Error::lacking("this backend has no runtime library to call"))
    }
}

/// An address in the space that the host and all devices share.
pub type Address = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    /// Host memory that kernels on every device can use.
    Pinned {
        /// Whether the host and a running kernel see each other's writes. `None` leaves it to the
        /// runtime.
        coherent: Option<bool>,
    },
    /// Memory that moves to whichever of the host and the devices uses it.
    Managed,
}

impl MemoryKind {
    pub const PINNED: Self = Self::Pinned { coherent: None };
}

/// A size that a runtime lets a program choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Limit {
    #[strum(to_string = "printf buffer size")]
    PrintfBuffer,
    /// The stack of each thread.
    #[strum(to_string = "stack size")]
    Stack,
    /// The memory from which kernels' `malloc` allocates.
    #[strum(to_string = "heap size")]
    Heap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamKind {
    NonBlocking,
    Null,
    /// The runtime's own stream for whichever host thread uses it.
    PerThread,
}

/// Which kind of memory one side of a copy is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Pageable or pinned host memory.
    Host,
    /// On the physical device with this ordinal.
    Device(usize),
    Managed,
}

/// A copy with device or managed memory on one side at least.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub from: (Place, Address),
    pub to: (Place, Address),
    pub bytes: usize,
}

/// The shape of a 2D copy. A pitch is the bytes from one row's start to the next's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub count: usize,
    pub from_pitch: usize,
    pub to_pitch: usize,
}

/// The shape and arguments of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// Whether all its blocks must run at once, so that they can wait for each other.
    pub cooperative: bool,
    /// Each parameter's [`words`](crate::module::ParameterKind::words), in order. A value that is
    /// narrower than a word is in its low bytes.
    pub arguments: &'a [u64],
    /// The caller's number for this launch. [`Error::tag`] returns it if the launch is to blame.
    pub tag: usize,
}

impl<'a> Launch<'a> {
    /// One thread, with no shared memory.
    pub fn single(arguments: &'a [u64], tag: usize) -> Self {
        Self { grid: [1; 3], block: [1; 3], shared_bytes: 0, cooperative: false, arguments, tag }
    }
}

/// A buffer's name and elements, without the guard bytes around them.
#[derive(Clone, Copy, Debug)]
pub struct Extent<'a> {
    pub label: &'a str,
    pub address: Address,
    /// The bytes of one element.
    pub stride: usize,
    pub len: usize,
}
