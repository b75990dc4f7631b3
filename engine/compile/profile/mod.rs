//! Compiles with coverage counters, or optimised by a profile. Both need clang.
//!
//! The target's ordinary compiler runs first and alone decides whether the source is valid, so
//! profiling changes no verdict. No profile runtime is linked: a kernel copies the counters out.

mod clang;
mod layout;
mod macro_regions;
mod matching;
mod nvptx;
#[cfg(test)]
mod tests;
mod wrapper;

use std::path::PathBuf;
use std::sync::Arc;

pub use clang::{Clang, NoClang};

use self::wrapper::Wrapper;
use crate::llvm_profile::{Sections, indexed, profile};
use crate::module::{CompileError, Compiler, CountedFunction, Counters, Image, Profiling, Request};
use crate::source::{self, Outcome};

/// An image's coverage mapping (from counters to source), each function's counters, and the total.
struct Layout {
    mapping: Sections,
    functions: Vec<CountedFunction>,
    len: usize,
}

/// A compiler that honours [`Request::profiling`].
pub struct Profiler<'a> {
    ordinary: &'a dyn Compiler,
    clang: Arc<Clang>,
}

impl<'a> Profiler<'a> {
    pub fn new(ordinary: &'a dyn Compiler, clang: Arc<Clang>) -> Self {
        Self { ordinary, clang }
    }

    /// Compiles a source that the ordinary compiler has accepted. `profile` is an indexed profile.
    fn compile_with_clang(&self, request: &Request, profile: Option<&[u8]>) -> Outcome {
        let wrapper = Wrapper::new(request, profile)?;
        let compile = |request| self.clang.compile(self.ordinary, &request);
        let (mut image, mut headers, layout) = compile(wrapper.request(true))
            .or_else(|error| match Wrapper::refuses_profile_kind(&error) {
                true => compile(wrapper.request(false)),
                false => Err(error),
            })
            .map_err(|error| {
                CompileError::Unprofilable(wrapper.with_real_path(&error.to_string()))
            })?;
        headers.retain(|header| !wrapper.holds(header));
        if let Some(Layout { mut mapping, functions, len }) = layout
            && let Some(reader) = image.kernels.pop()
        {
            if functions.is_empty() && !request.kernels.is_empty() {
                let why = "its kernels were given no counters";
                return Err(CompileError::Unprofilable(why.into()));
            }
            mapping.rename_files(source::original);
            let unknown = "its mapping is in a form that hipscen does not know";
            macro_regions::extend(&mut mapping)
                .ok_or(CompileError::Unprofilable(unknown.into()))?;
            mapping.rename_files(|file| wrapper.real_path(file));
            let unwritable = |why| CompileError::Broken(format!("cannot write the mapping: {why}"));
            let object = mapping.to_elf().map_err(unwritable)?;
            image.counters = Some(Counters { reader, functions, len, object });
        }
        Ok((image, headers))
    }
}

impl Compiler for Profiler<'_> {
    fn version(&self) -> String {
        self.clang.separate().unwrap_or(self.ordinary).version()
    }

    fn files(&self) -> Vec<PathBuf> {
        let clang = self.clang.separate().map(Compiler::files).unwrap_or_default();
        [self.ordinary.files(), clang].concat()
    }

    fn settings(&self) -> Vec<String> {
        let clang = self.clang.separate().map(Compiler::settings).unwrap_or_default();
        [self.ordinary.settings(), clang].concat()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        let clang = self.clang.separate().map_or(Some(Vec::new()), Compiler::folders)?;
        Some([self.ordinary.folders()?, clang].concat())
    }

    fn compile(&self, request: &Request) -> Outcome {
        let with = |coverage, assembly| {
            let profiling = Profiling { coverage, profile: None };
            Request { profiling, assembly, ..request.clone() }
        };
        let (ordinary, mut headers) = self.ordinary.compile(&with(false, request.assembly))?;
        // Build counters even without coverage, to list the functions to match a profile to.
        let (mut image, read) = self.compile_with_clang(&with(true, false), None)?;
        headers.extend(read);
        image.assembly = ordinary.assembly;
        if let Some(path) = &request.profiling.profile {
            let functions = image.counters.map(|counters| counters.functions).unwrap_or_default();
            let profile = (profile::read(path)
                .and_then(|all| matching::records_for(&all, &functions)))
            .map_err(|why| CompileError::Profile(format!("{} {why}", path.display())))?;
            let request = with(request.profiling.coverage, request.assembly);
            (image, _) = self.compile_with_clang(&request, Some(&indexed::write(&profile)))?;
        }
        let Image { has_writable_variables, prints, messages, .. } = ordinary;
        Ok((Image { has_writable_variables, prints, messages, ..image }, headers))
    }
}
