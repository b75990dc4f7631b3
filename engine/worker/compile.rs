//! Gets the code for each of a case's units (a module as it is compiled for one kind of device):
//! from a compiler, from a built suite (the folder that `hipscen build` writes) or from a binary.

use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::compile_errors::explain;
use super::compilers::{is_offline, with_compiler};
use super::{JobContext, instrument};
use crate::binary::{self, Binary, BinaryError};
use crate::compile::{Built, BuiltKey, headers_of, inputs_of};
use crate::device::Backend;
use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::module::built::BuiltError;
use crate::module::signature::variable_of_binary;
use crate::module::{CompileError, Image, Request};
use crate::protocol::{Message, Task};
use crate::scenario::{Unit, UnitKind};
use crate::target::Target;

type Made<T = Arc<Image>> = Result<T, Vec<Diagnostic>>;
/// The inner result is the compiler's. The outer error says why no compiler was asked.
pub type CompileResult = Result<Result<Arc<Image>, CompileError>, Diagnostic>;
/// A unit's targets, each with its code. A unit that must not compile has only the messages.
pub type ByTarget = Vec<(Target, Arc<Image>)>;

/// The code of all the units. Both lists have an entry for each unit.
#[derive(Default)]
pub struct Compiled {
    /// The image that a device loads, which may bundle several targets.
    pub images: Vec<Arc<Image>>,
    pub by_target: Vec<ByTarget>,
}

pub fn compile_all(context: &JobContext<impl Backend>, units: &[Unit]) -> Made<Compiled> {
    let (options, link) = (&context.job.options, context.link);
    let Some(first) = units.first() else { return Ok(Compiled::default()) };
    let names: IndexSet<String> = units.iter().map(|unit| format!("`{}`", unit.name)).collect();
    link.stage(format!("compiling {}", Vec::from_iter(names).join(" and ")), Some(&first.span));
    // `export` refuses to overwrite an input, so it gets only known headers: `inputs_of` guesses.
    let inputs = if matches!(options.task, Task::Export(_)) { headers_of } else { inputs_of };
    context.environment.inputs.add(units.iter().flat_map(|unit| inputs(&unit.request)));
    let built = options.built.as_deref().map(Built::open).transpose();
    let compilation = Compilation { context, built: built.map_err(|e| not_built(first, &e))? };
    let made: Vec<_> = units.par_iter().map(|unit| compilation.make(unit)).collect();
    let mut errors = Findings::default();
    let made = made.into_iter().filter_map(|made| made.map_err(|found| errors.extend(found)).ok());
    let (images, by_target) = made.unzip();
    errors.into_result().map(|()| Compiled { images, by_target })
}

pub struct Compilation<'a, B> {
    pub context: &'a JobContext<'a, B>,
    /// The built suite that `hipscen build` adds to, and other tasks use in place of a compiler.
    pub built: Option<Built>,
}

impl<B: Backend> Compilation<'_, B> {
    fn is_build(&self) -> bool {
        self.context.job.options.task == Task::Build
    }

    fn make(&self, unit: &Unit) -> Made<(Arc<Image>, ByTarget)> {
        let (named, bundle) = match &unit.kind {
            UnitKind::Binary(bytes) => return Ok((from_binary(unit, bytes)?, Vec::new())),
            UnitKind::Compiled { targets, bundle, .. } => (targets, *bundle),
        };
        let (own, link) = (std::slice::from_ref(&unit.request.target), self.context.link);
        let profiling = instrument::profiling(unit, named, bundle.is_some(), link)?;
        let parts = if named.is_empty() { own } else { named }.par_iter().map(|target| {
            let profiling = profiling.clone();
            let request = Request { target: target.clone(), profiling, ..unit.request.clone() };
            let result =
                instrument::with_fallback(unit, &request, link, |it| self.compile(unit, it))?;
            Ok((request.target, self.judge(unit, target, result)?))
        });
        // All results are collected first, so that the errors shown are always the first target's.
        let parts = parts.collect::<Vec<_>>().into_iter().collect::<Made<ByTarget>>()?;
        // A build leaves bundling to the run, since the format depends on the runtime's version.
        let Some(packing) = bundle.filter(|_| !self.is_build()) else {
            // With no bundle there is one target, or else the image is never loaded.
            return Ok((parts.first().map(|(_, it)| Arc::clone(it)).unwrap_or_default(), parts));
        };
        let packed = binary::pack(&parts, packing, self.context.backend.runtime().version);
        packed.map(|image| (Arc::new(image), parts)).map_err(|error| {
            let message = format!("cannot bundle `{}`: {error}", unit.name);
            let help = "give every target the same kernels, with the same parameters";
            Diagnostic::error(Code::KernelBundle, message).at(&unit.span).help(help).into()
        })
    }

    /// Compiles one request through the cache, or finds it in the built suite, or adds it there.
    pub fn compile(&self, unit: &Unit, request: &Request) -> CompileResult {
        let JobContext { job, backend, cache, link, .. } = *self.context;
        let Some(built) = &self.built else {
            return with_compiler(backend, unit, request, self.is_build(), |compiler| {
                if job.options.is_recorded {
                    link.send(&Message::Compiler(compiler.version()));
                }
                cache.compile(compiler, request)
            });
        };
        let spec = std::path::absolute(&job.case.path).unwrap_or_default();
        let spec_folder = spec.parent().unwrap_or(&spec).to_owned();
        let key = BuiltKey { spec_folder, offline: is_offline(unit) };
        let found = match &unit.kind {
            _ if self.is_build() => {
                with_compiler(backend, unit, request, true, |it| built.add(&key, request, it))?
            }
            UnitKind::Compiled { targets, .. } if targets.is_empty() => built.find(&key, request),
            _ => built.find_exact(&key, request),
        };
        found.map_err(|error| not_built(unit, &error))
    }

    /// Checks the compiler's result against the spec, which may expect the compile to fail.
    fn judge(&self, unit: &Unit, target: &Target, got: Result<Arc<Image>, CompileError>) -> Made {
        match (got, &unit.must_fail) {
            (Err(CompileError::Rejected { messages }), Some(_)) => {
                Ok(Arc::new(Image { messages, ..Image::default() }))
            }
            (Ok(_), Some(span)) if !self.is_build() => {
                let message = format!("`{}` must not compile, but does for {target}", unit.name);
                let help = "the compiler accepts what it should refuse, or the source is sound";
                Err(Diagnostic::error(Code::ExpectBuild, message).at(span).help(help).into())
            }
            (got, _) => got.map_err(|error| explain(unit, target, &error)),
        }
    }
}

fn from_binary(unit: &Unit, bytes: &[u8]) -> Made {
    let Request { kernels, variables, target, .. } = &unit.request;
    // A truncated file is never loaded: a runtime is given no length, and would read past its end.
    let is_truncated = || matches!(Binary::read(bytes), Err(BinaryError::Truncated { .. }));
    match binary::image(bytes.to_vec(), kernels, target) {
        // The spec expects the runtime to refuse it. The zero stops a loader that reads it as text.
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
    let message = format!("`{}`: {error}", unit.name);
    Diagnostic::error(Code::KernelNotBuilt, message).at(&unit.span).help(error.help())
}
