//! HIP and CUDA, as one backend over two function tables.
//!
//! `sys` is generated from the vendors' headers, `api` gives each pair of calls one name and a
//! `Result`, and the other files own handles and keep the right device current.

mod api;
mod compiler;
mod describe;
mod exports;
mod graph;
mod hardware;
mod library;
mod logical;
mod output;
mod owned;
mod physical;
mod raw;
mod sys;
#[cfg(test)]
mod tests;
mod vendor;

use std::path::PathBuf;
use std::sync::OnceLock;

pub use compiler::runtime_compiler;
pub use library::{OpenLibrary, Search, SearchError, open as open_library};
pub use output::flush_c_streams;

use self::api::{Api, Failure};
use self::exports::Exports;
use self::hardware::Hardware;
use self::logical::Gpu;
use self::physical::Physical;
use super::backend::Backend;
use super::error::{Error, Unavailable};
use super::exit;
use super::facts::{DeviceFacts, Properties, RuntimeFacts};
use crate::compile::Rtc;
use crate::module::Compiler;
use crate::target::{BackendKind, Vendor};

/// Earlier versions of HIP number the device attributes differently.
const OLDEST_HIP: [u32; 3] = [5, 2, 0];

/// A vendor's runtime with one GPU at least. A process loads one, and never unloads it.
pub struct GpuBackend {
    vendor: Vendor,
    path: PathBuf,
    runtime: RuntimeFacts,
    facts: Vec<DeviceFacts>,
    gpus: &'static [Physical],
    exports: &'static Exports,
    compiler: OnceLock<Result<Rtc, Unavailable>>,
}

impl GpuBackend {
    pub fn hip() -> Result<Self, Unavailable> {
        Self::find(Vendor::Amd)
    }

    pub fn cuda() -> Result<Self, Unavailable> {
        Self::find(Vendor::Nvidia)
    }

    fn find(vendor: Vendor) -> Result<Self, Unavailable> {
        let search = Search::runtime(vendor);
        match search.open(None) {
            Ok(found) => Self::start(vendor, found),
            Err(error) => Err(search.explain(error, Hardware::probe(vendor).is_present())),
        }
    }

    fn start(
        vendor: Vendor,
        OpenLibrary { library, path }: OpenLibrary,
    ) -> Result<Self, Unavailable> {
        let broken = |symptom: String| Unavailable {
            broken: true,
            reason: format!("{} does not start: {symptom}", path.display()),
            help: format!(
                "check that it matches the kernel driver, or name another library in {}",
                Search::runtime(vendor).variable
            ),
        };
        let no_device = |symptom: &str| Hardware::probe(vendor).explain_no_device(&path, symptom);
        let failed = |failure: Failure| broken(failure.to_string());

        // SAFETY: the library has this runtime's file name, or the user named it as that runtime.
        let api = unsafe { Api::new(vendor, library) }.map_err(|why| broken(why.to_string()))?;
        let exports = &*Box::leak(Box::new(Exports::of(&path).map_err(broken)?));
        // Registered here, so that exit actions run when a linked program's destructors would.
        exit::register_handler();
        let count = match api.initialise().and_then(|()| api.device_count()) {
            Ok(count @ 1..) => count,
            Ok(_) => return Err(no_device("it counts no device")),
            Err(failure) if failure.is_no_device() => return Err(no_device(&failure.to_string())),
            Err(failure) => return Err(failed(failure)),
        };
        let version @ [major, minor, _] = api.version().map_err(failed)?;
        if vendor == Vendor::Amd && version < OLDEST_HIP {
            return Err(Unavailable {
                broken: true,
                reason: format!("{} is HIP {major}.{minor}, which is too old", path.display()),
                help: Search::runtime(vendor).install.to_owned(),
            });
        }
        let facts = (0..count).map(|ordinal| describe::describe(&api, version, ordinal, count));
        let facts: Vec<_> = facts.collect::<Result<_, _>>().map_err(failed)?;

        let printf_bytes = output::wanted_buffer_bytes()?;
        output::write_lines_at_once();
        let api = &*Box::leak(Box::new(api));
        let physical = |(ordinal, facts)| Physical::new(api, ordinal, facts, printf_bytes);
        let gpus = Vec::from_iter((0..).zip(facts.clone()).map(physical)).leak();
        let driver = hardware::driver_version(vendor, &path);
        let runtime = RuntimeFacts { backend: BackendKind::of(vendor), version, driver };
        Ok(Self { vendor, path, runtime, facts, gpus, exports, compiler: OnceLock::new() })
    }
}

impl Backend for GpuBackend {
    type Device = Gpu;

    fn runtime(&self) -> &RuntimeFacts {
        &self.runtime
    }

    fn devices(&self) -> &[DeviceFacts] {
        &self.facts
    }

    fn settings(&self, ordinal: usize) -> Result<Properties, Error> {
        Ok(describe::settings(logical::physical(self.gpus, ordinal)?.enter()?)?)
    }

    fn free_memory(&self, ordinal: usize) -> Option<u64> {
        let api = logical::physical(self.gpus, ordinal).ok()?.enter().ok()?;
        api.free_memory().ok().map(|bytes| bytes as u64)
    }

    fn compiler(&self) -> Result<&dyn Compiler, Unavailable> {
        let runtime = (&*self.path, self.runtime.version[0]);
        let loaded = self.compiler.get_or_init(|| compiler::load(self.vendor, Some(runtime)));
        Ok(loaded.as_ref().map_err(Clone::clone)?)
    }

    fn open(&self, ordinal: usize) -> Result<Gpu, Error> {
        Gpu::open(self.gpus, self.exports, ordinal)
    }

    fn flush_output(&self) {
        flush_c_streams();
    }

    fn graphs_span_devices(&self) -> bool {
        graph::spans_devices(self.vendor)
    }

    fn has_entry_point(&self, name: &str) -> bool {
        self.exports.function(name).is_some()
    }
}
