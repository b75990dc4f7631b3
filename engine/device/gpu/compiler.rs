//! Finds and loads the run-time compiler, hiprtc or NVRTC, that goes with a vendor's runtime.

use std::path::Path;

use super::library::{self, Search, SearchError};
use crate::compile::Rtc;
use crate::device::Unavailable;
use crate::module::Compiler;
use crate::target::Vendor;

/// Loads hiprtc or NVRTC alone, on a machine that may have no runtime and no GPU.
pub fn runtime_compiler(vendor: Vendor) -> Result<Box<dyn Compiler>, Unavailable> {
    Ok(Box::new(load(vendor, None)?))
}

/// Loads the compiler to match `runtime`: the loaded runtime's path and major version, if any.
pub fn load(vendor: Vendor, runtime: Option<(&Path, u32)>) -> Result<Rtc, Unavailable> {
    let search = Search::compiler(vendor, runtime.map(|(_, major)| major));
    let found = match (search.open(runtime.and_then(|(path, _)| path.parent())), runtime) {
        // HIP 5.2 has hiprtc only inside its runtime.
        (Err(SearchError::Absent), Some((path, _))) if vendor == Vendor::Amd => library::open(path)
            .ok()
            // SAFETY: the symbol is only looked up, and is never called or read.
            .filter(|found| unsafe { found.library.get::<*const ()>("hiprtcVersion") }.is_ok())
            .ok_or(SearchError::Absent),
        (found, _) => found,
    };
    let found = found.map_err(|error| search.explain(error, true))?;
    // SAFETY: the library has this compiler's name, or the user named it as that compiler.
    let compiler = unsafe {
        match vendor {
            Vendor::Amd => Rtc::hiprtc(found.library, &found.path),
            Vendor::Nvidia => Rtc::nvrtc(found.library, &found.path),
        }
    };
    compiler.map_err(|error| Unavailable {
        broken: true,
        reason: format!("{} is not a usable compiler: {error}", found.path.display()),
        help: format!("{}, or name the library in {}", search.install, search.variable),
    })
}
