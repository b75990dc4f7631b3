//! Chooses the compiler for a module and a target, or says why this machine has none.

use std::sync::OnceLock;

use crate::compile::{Clang, NoClang, NoCompiler, Offline, Profiler};
use crate::device::gpu::runtime_compiler;
use crate::device::{Backend, Unavailable};
use crate::diagnostic::{Code, Diagnostic};
use crate::execute::Fallible;
use crate::module::{Compiler, Request};
use crate::scenario::{Unit, UnitKind};
use crate::target::Vendor;

pub fn is_offline(unit: &Unit) -> bool {
    matches!(unit.kind, UnitKind::Compiled { offline: true, .. })
}

/// Calls `compile` with the compiler for `request`. If that compiler is missing the case skips, but
/// it is an error with `is_required`, or if the compiler is the backend's own or is misconfigured.
pub fn with_compiler<T>(
    backend: &impl Backend,
    unit: &Unit,
    request: &Request,
    is_required: bool,
    compile: impl FnOnce(&dyn Compiler) -> T,
) -> Fallible<T> {
    static AMD: OnceLock<Result<Box<dyn Compiler>, Unavailable>> = OnceLock::new();
    static NVIDIA: OnceLock<Result<Box<dyn Compiler>, Unavailable>> = OnceLock::new();
    let missing = |reason: &str, help: &str, is_error: bool| {
        let needs = format!("needs a compiler for {}: {reason}", request.target);
        match is_error || is_required {
            true => Diagnostic::error(Code::BackendNoCompiler, reason).help(help),
            false => Diagnostic::skip(Code::SkipTool, needs, &unit.span).help(help),
        }
    };
    // Coverage and profiles need clang as well as the ordinary compiler.
    let compile = |ordinary: &dyn Compiler| {
        if !request.profiling.is_on() {
            return Ok(compile(ordinary));
        }
        let clang = Clang::for_target(&request.target).map_err(|error| {
            let help = "or name a clang++ in HIPSCEN_CLANG";
            missing(&error.to_string(), help, matches!(error, NoClang::Misnamed(_)))
        })?;
        Ok(compile(&Profiler::new(ordinary, clang)))
    };
    let own_vendor = backend.devices().first().and_then(|device| device.target.vendor());
    match request.target.vendor() {
        Some(vendor) if is_offline(unit) => compile(&Offline::find(vendor).map_err(|error| {
            let help = "`compiler = \"offline\"` runs a compiler on this machine";
            missing(&error.to_string(), help, matches!(error, NoCompiler::Misnamed { .. }))
        })?),
        vendor if vendor == own_vendor => {
            compile(backend.compiler().map_err(|why| missing(&why.reason, &why.help, true))?)
        }
        Some(vendor) => {
            let loaded = match vendor {
                Vendor::Amd => &AMD,
                Vendor::Nvidia => &NVIDIA,
            };
            let loaded = loaded.get_or_init(|| runtime_compiler(vendor)).as_deref();
            compile(loaded.map_err(|why| missing(&why.reason, &why.help, why.broken))?)
        }
        None => {
            Err(Diagnostic::skip(Code::SkipBackend, "needs the CPU device's compiler", &unit.span))
        }
    }
}
