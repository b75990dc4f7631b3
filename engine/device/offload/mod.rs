//! LLVM's liboffload as two backends: the GPUs of its plugins, and its host device.

mod api;
mod arguments;
mod describe;
mod gpu;
mod host;
mod library;
mod owned;
mod status;
mod sys;

use std::sync::OnceLock;

use self::gpu::Gpu;
use self::host::Host;
use self::library::Runtime;
use super::gpu::{flush_c_streams, runtime_compiler};
use super::{
    Backend, Device, DeviceFacts, Error, MemoryKind, RuntimeFacts, StreamKind, Unavailable,
};
use crate::module::Compiler;
use crate::target::BackendKind;

/// A liboffload backend with at least one device. The library is loaded once and never shut down.
pub struct Offload<D> {
    runtime: RuntimeFacts,
    facts: Vec<DeviceFacts>,
    devices: Vec<D>,
    compiler: OnceLock<Result<Box<dyn Compiler>, Unavailable>>,
}

impl Offload<Gpu> {
    /// Opens the GPUs of the first plugin that has any, as plugins cannot share kernels or events.
    pub fn gpus() -> Result<Self, Unavailable> {
        let runtime = Runtime::start()?;
        let Some(&(plugin, _)) = runtime.gpus.first() else { return Err(runtime.no_gpu()) };
        let of_plugin = runtime.gpus.iter().filter(|&&(other, _)| other == plugin);
        let handles: Vec<_> = of_plugin.map(|&(_, handle)| handle).collect();
        let facts = describe::gpus(runtime.api, plugin, &handles);
        let facts = facts.map_err(|error| runtime.broken(error))?;
        let devices = Gpu::all(&runtime, plugin, &handles, &facts);
        Ok(Self::new(BackendKind::Offload, &runtime, facts, devices))
    }
}

impl Offload<Host> {
    pub fn host() -> Result<Self, Unavailable> {
        let runtime = Runtime::start()?;
        let facts = describe::host(runtime.api, runtime.host);
        let facts = facts.map_err(|error| runtime.broken(error))?;
        let device = Host::new(&runtime, facts.total_global_mem);
        Ok(Self::new(BackendKind::OffloadHost, &runtime, vec![facts], vec![device]))
    }
}

impl<D> Offload<D> {
    fn new(
        backend: BackendKind,
        runtime: &Runtime,
        facts: Vec<DeviceFacts>,
        devices: Vec<D>,
    ) -> Self {
        let runtime = RuntimeFacts { backend, version: runtime.version, driver: None };
        Self { runtime, facts, devices, compiler: OnceLock::new() }
    }

    fn load_compiler(&self) -> Result<Box<dyn Compiler>, Unavailable> {
        match self.facts.iter().find_map(|device| device.target.vendor()) {
            Some(vendor) => runtime_compiler(vendor),
            None => Err(Unavailable {
                broken: false,
                reason: format!("no kernel can be compiled for `{}`", self.runtime.backend),
                help: "run kernels on an AMD or NVIDIA GPU, or with `--backend cpu`".to_owned(),
            }),
        }
    }
}

impl<D: Device + Clone> Backend for Offload<D> {
    type Device = D;

    fn runtime(&self) -> &RuntimeFacts {
        &self.runtime
    }

    fn devices(&self) -> &[DeviceFacts] {
        &self.facts
    }

    fn compiler(&self) -> Result<&dyn Compiler, Unavailable> {
        self.compiler.get_or_init(|| self.load_compiler()).as_deref().map_err(Clone::clone)
    }

    fn open(&self, ordinal: usize) -> Result<D, Error> {
        self.devices.get(ordinal).cloned().ok_or_else(|| no_device(ordinal))
    }

    fn flush_output(&self) {
        flush_c_streams();
    }
}

fn no_device(ordinal: usize) -> Error {
    Error::invalid(format!("there is no device {ordinal}"))
}

/// liboffload's name for a kind of memory.
fn allocation_type(kind: MemoryKind) -> Result<sys::ol_alloc_type_t, Error> {
    match kind {
        MemoryKind::Device => Ok(sys::OL_ALLOC_TYPE_DEVICE),
        MemoryKind::Managed => Ok(sys::OL_ALLOC_TYPE_MANAGED),
        MemoryKind::Pinned { coherent: None } => Ok(sys::OL_ALLOC_TYPE_HOST),
        MemoryKind::Pinned { coherent: Some(_) } => {
            Err(Error::lacking("liboffload cannot choose whether pinned memory is coherent"))
        }
    }
}

fn refuse_per_thread(kind: StreamKind) -> Result<(), Error> {
    match kind {
        StreamKind::PerThread => Err(Error::lacking("liboffload has no per-thread queue")),
        StreamKind::NonBlocking | StreamKind::Null => Ok(()),
    }
}

fn filled_bytes(pattern: &[u8], count: usize) -> Result<usize, Error> {
    match pattern.len() {
        width @ (1 | 2 | 4) => {
            count.checked_mul(width).ok_or_else(|| Error::invalid("a fill is larger than memory"))
        }
        _ => Err(Error::invalid("a fill's pattern is not of 1, 2 or 4 bytes")),
    }
}
