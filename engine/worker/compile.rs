//! A scenario's units to images: by a compiler, from a built suite, or out of a binary.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::compile_errors::explain;
use super::job::Bench;
use crate::binary;
use crate::binary::{Binary, BinaryError, Packing};
use crate::compile::{
    Built, BuiltError, BuiltKey, Clang, NoClang, NoCompiler, Offline, Profiler, headers_of,
    inputs_of,
};
use crate::device::gpu::compiler::runtime_compiler;
use crate::device::{Backend, Unavailable};
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Findings};
use crate::module::{CompileError, Compiler, Image, Request, variable_of_binary};
use crate::protocol::{Message, Parts, Task};
use crate::scenario::{Making, Unit};
use crate::target::{Target, Vendor};

pub const NOT_BUILT: Code = Code::KernelNotBuilt;

type Made<T = Arc<Image>> = Result<T, Vec<Diagnostic>>;
/// The outer error is why no compiler had its say.
pub type Verdict = Result<Result<Arc<Image>, CompileError>, Diagnostic>;

/// Each has an entry for each unit.
#[derive(Default)]
pub struct Products {
    /// What a device loads.
    pub images: Vec<Arc<Image>>,
    /// What the compilers gave. Of a unit that must not compile, that is only the messages.
    pub parts: Vec<Parts>,
}

impl<B: Backend> Bench<'_, B> {
    pub fn compile(&self, units: &[Unit]) -> Made<Products> {
        let Some(first) = units.first() else { return Ok(Products::default()) };
        let names: IndexSet<String> = units.iter().map(|unit| format!("`{}`", unit.name)).collect();
        self.uplink
            .stage(format!("compiling {}", Vec::from_iter(names).join(" and ")), Some(&first.span));
        // `export` must know what it reads, where a guess would refuse a file for no reason.
        let inputs = if matches!(self.job.task, Task::Export(_)) { headers_of } else { inputs_of };
        self.name_inputs(units.iter().flat_map(|unit| inputs(&unit.request)));
        let built = self.job.built.as_deref().map(Built::open).transpose();
        let built = built.map_err(|error| not_built(first, &error))?;
        let made: Vec<_> = units.par_iter().map(|unit| self.make(unit, built.as_ref())).collect();
        let mut errors = Findings::default();
        let made =
            made.into_iter().filter_map(|made| made.map_err(|found| errors.extend(found)).ok());
        let (images, parts) = made.unzip();
        errors.into_result().map(|()| Products { images, parts })
    }

    fn make(&self, unit: &Unit, built: Option<&Built>) -> Made<(Arc<Image>, Parts)> {
        let (offline, named, bundle) = match &unit.making {
            Making::Binary(bytes) => return Ok((from_binary(unit, bytes)?, Parts::new())),
            Making::Compiled { offline, targets, bundle } => (*offline, targets, *bundle),
        };
        let targets =
            if named.is_empty() { std::slice::from_ref(&unit.request.target) } else { named };
        let profiling = self.profiling(unit)?;
        let parts = targets.par_iter().map(|target| {
            let (target, profiling) = (target.clone(), profiling.clone());
            let request = Request { target, profiling, ..unit.request.clone() };
            let (target, verdict) =
                (&request.target, self.best_verdict(unit, &request, offline, built)?);
            Ok((target.clone(), self.judge(unit, target, verdict)?))
        });
        // Collected whole, so that it is always the first target's errors that are shown.
        let parts: Vec<Made<_>> = parts.collect();
        let parts = parts.into_iter().collect::<Made<Parts>>()?;
        Ok((self.join(unit, &parts, bundle)?, parts))
    }

    pub fn verdict(
        &self,
        unit: &Unit,
        request: &Request,
        offline: bool,
        built: Option<&Built>,
    ) -> Verdict {
        let Some(built) = built else {
            return self.with_compiler(unit, request, offline, |compiler| {
                if self.job.is_recorded {
                    self.uplink.send(&Message::Compiler(compiler.version()));
                }
                self.cache.compile(compiler, request)
            });
        };
        let spec = std::path::absolute(&self.job.case.path).unwrap_or_default();
        let key = BuiltKey { spec_folder: spec.parent().unwrap_or(&spec).to_owned(), offline };
        let found = match (&unit.making, self.job.task) {
            (_, Task::Build) => self.with_compiler(unit, request, offline, |compiler| {
                built.add(&key, request, compiler)
            })?,
            (Making::Compiled { targets, .. }, _) if targets.is_empty() => {
                built.find(&key, request)
            }
            _ => built.find_exact(&key, request),
        };
        found.map_err(|error| not_built(unit, &error))
    }

    /// The backend's own compiler must be there. Any other is a tool that a machine may lack,
    /// unless it has been asked to build.
    fn with_compiler<T>(
        &self,
        unit: &Unit,
        request: &Request,
        offline: bool,
        compile: impl FnOnce(&dyn Compiler) -> T,
    ) -> Result<T, Diagnostic> {
        static AMD: OnceLock<Result<Box<dyn Compiler>, Unavailable>> = OnceLock::new();
        static NVIDIA: OnceLock<Result<Box<dyn Compiler>, Unavailable>> = OnceLock::new();
        let missing = |reason: &str, help: &str, is_needed: bool| match is_needed
            || self.job.task == Task::Build
        {
            true => Diagnostic::error(Code::BackendNoCompiler, reason).help(help),
            false => Diagnostic::skip(
                Code::SkipTool,
                format!("needs a compiler for {}: {reason}", request.target),
                &unit.span,
            )
            .help(help),
        };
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
        let own_vendor = self.backend.devices().first().and_then(|device| device.target.vendor());
        match request.target.vendor() {
            Some(vendor) if offline => {
                Offline::find(vendor).map(|compiler| compile(&compiler)).map_err(|error| {
                    let is_misnamed = matches!(error, NoCompiler::Misnamed { .. });
                    missing(
                        &error.to_string(),
                        "`compiler = \"offline\"` runs a compiler on this machine",
                        is_misnamed,
                    )
                })?
            }
            vendor if vendor == own_vendor => self
                .backend
                .compiler()
                .map(compile)
                .map_err(|why| missing(&why.reason, &why.help, true))?,
            Some(vendor) => {
                let loaded = if vendor == Vendor::Amd { &AMD } else { &NVIDIA };
                let loaded = loaded.get_or_init(|| runtime_compiler(vendor)).as_deref();
                loaded.map(compile).map_err(|why| missing(&why.reason, &why.help, why.broken))?
            }
            None => Err(Diagnostic::skip(
                Code::SkipBackend,
                "needs the CPU device's compiler",
                &unit.span,
            )),
        }
    }

    fn judge(
        &self,
        unit: &Unit,
        target: &Target,
        verdict: Result<Arc<Image>, CompileError>,
    ) -> Made {
        match (verdict, &unit.must_fail) {
            (Err(CompileError::Rejected { messages }), Some(_)) => {
                Ok(Arc::new(Image { messages, ..Image::default() }))
            }
            (Ok(_), Some(span)) if self.job.task != Task::Build => {
                let message = format!("`{}` must not compile, but does for {target}", unit.name);
                let help = "the compiler accepts what it should refuse, or the source is sound";
                Err(Diagnostic::error(Code::ExpectBuild, message).at(span).help(help).into())
            }
            (verdict, _) => verdict.map_err(|error| explain(unit, target, &error)),
        }
    }

    /// A build leaves packing to the run, since the form depends on the runtime that will read it.
    fn join(&self, unit: &Unit, parts: &Parts, bundle: Option<Packing>) -> Made {
        let Some(packing) = bundle.filter(|_| self.job.task != Task::Build) else {
            // With no bundle there is one part, or else nothing is loaded.
            return Ok(parts.first().map(|(_, image)| Arc::clone(image)).unwrap_or_default());
        };
        let packed = binary::pack(parts, packing, self.backend.runtime().version);
        packed.map(Arc::new).map_err(|error| {
            let message = format!("cannot bundle `{}`: {error}", unit.name);
            let help = "give every target the same kernels, with the same parameters";
            Diagnostic::error(Code::KernelBundle, message).at(&unit.span).help(help).into()
        })
    }
}

fn from_binary(unit: &Unit, bytes: &[u8]) -> Made {
    let Request { kernels, variables, target, .. } = &unit.request;
    // A runtime is given no length, so it would judge whatever lies beyond such a file's end.
    let is_truncated = || matches!(Binary::read(bytes), Err(BinaryError::Truncated { .. }));
    match binary::image(bytes.to_vec(), kernels, target) {
        // It goes as it is, for the runtime to refuse. A loader that takes it for text finds an end.
        Err(CompileError::Rejected { .. }) if unit.may_not_load && !is_truncated() => {
            Ok(Arc::new(Image { bytes: [bytes, &[0]].concat(), ..Image::default() }))
        }
        read => {
            let image = read.map_err(|error| explain(unit, target, &error))?;
            let variables = variables.iter().map(|name| variable_of_binary(name)).collect();
            Ok(Arc::new(Image { variables, ..image }))
        }
    }
}

fn not_built(unit: &Unit, error: &BuiltError) -> Diagnostic {
    Diagnostic::error(NOT_BUILT, format!("`{}`: {error}", unit.name))
        .at(&unit.span)
        .help(error.help())
}
