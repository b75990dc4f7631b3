//! Finds the clang that compiles for a target with coverage counters or a profile.

use std::env;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::{Layout, layout, nvptx};
use crate::compile::host::{HostCompiler, Toolchain, toolchain};
use crate::compile::offline::Offline;
use crate::module::{CompileError, Compiler, Image, Request};
use crate::target::{Target, Vendor};

const VARIABLE: &str = "HIPSCEN_CLANG";
/// The first version of clang whose coverage mapping hipscen reads.
const OLDEST_FOR_HOST: u32 = 12;
/// The first version of clang with all the built-ins that replace NVIDIA's headers.
const OLDEST_FOR_NVPTX: u32 = 19;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoClang {
    #[error("{VARIABLE} is `{0}`, which is not a program that can be run")]
    Misnamed(String),
    #[error(
        "coverage and profiles need clang++, which is not on PATH: install the package clang-22"
    )]
    Absent,
    #[error(
        "coverage and profiles need clang {oldest} or later here, and {program} is {found}: install the package clang-22"
    )]
    Old { program: PathBuf, found: u32, oldest: u32 },
}

pub enum Clang {
    /// The target's ordinary compiler, since all of AMD's compilers are clang.
    Ordinary,
    Host(HostCompiler),
    Nvptx(Offline),
}

impl Clang {
    /// Takes `HIPSCEN_CLANG`, else the target's compiler if it is clang, else the newest on `PATH`.
    pub fn for_target(target: &Target) -> Result<Arc<Self>, NoClang> {
        static HOST: OnceLock<Result<Arc<Clang>, NoClang>> = OnceLock::new();
        static NVPTX: OnceLock<Result<Arc<Clang>, NoClang>> = OnceLock::new();
        let found = match target.vendor() {
            Some(Vendor::Amd) => return Ok(Arc::new(Self::Ordinary)),
            Some(Vendor::Nvidia) => NVPTX.get_or_init(|| {
                let named = env::var_os("HIPSCEN_NVCC").and_then(|name| Toolchain::named(&name));
                let clang = check_version(find(named)?, OLDEST_FOR_NVPTX)?;
                Ok(Arc::new(Self::Nvptx(Offline::bare_nvidia(clang))))
            }),
            None => HOST.get_or_init(|| {
                let configured = Toolchain::find(|name| env::var_os(name)).ok();
                let clang = check_version(find(configured)?, OLDEST_FOR_HOST)?;
                Ok(Arc::new(Self::Host(HostCompiler::with(clang))))
            }),
        };
        found.clone()
    }

    /// This clang as a compiler, or `None` if the target's usual compiler is already clang.
    pub(super) fn separate(&self) -> Option<&dyn Compiler> {
        match self {
            Self::Ordinary => None,
            Self::Host(compiler) => Some(compiler),
            Self::Nvptx(compiler) => Some(compiler),
        }
    }

    /// The image, the headers that were read, and the counters if the request is for coverage.
    pub(super) fn compile(
        &self,
        ordinary: &dyn Compiler,
        request: &Request,
    ) -> Result<(Image, Vec<PathBuf>, Option<Layout>), CompileError> {
        if let Self::Nvptx(compiler) = self {
            return nvptx::compile(compiler, request);
        }
        let (image, headers) = self.separate().unwrap_or(ordinary).compile(request)?;
        let layout = request.profiling.coverage.then(|| layout::of_linked(&image.bytes));
        Ok((image, headers, layout.transpose()?))
    }
}

/// Refuses a clang older than `oldest`. A clang that does not report its version is accepted.
fn check_version(clang: Toolchain, oldest: u32) -> Result<Toolchain, NoClang> {
    let version = clang.command().arg("-dumpversion").output().map(|output| output.stdout);
    let version = String::from_utf8_lossy(version.as_deref().unwrap_or_default());
    match version.split('.').next().and_then(|major| major.trim().parse().ok()) {
        Some(found) if found < oldest => {
            Err(NoClang::Old { program: clang.program, found, oldest })
        }
        _ => Ok(clang),
    }
}

fn find(configured: Option<Toolchain>) -> Result<Toolchain, NoClang> {
    if let Some(name) = env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
        return Toolchain::named(&name)
            .ok_or_else(|| NoClang::Misnamed(name.display().to_string()));
    }
    let newest = || {
        let folders = Vec::from_iter(env::var_os("PATH").iter().flat_map(env::split_paths));
        Some(Toolchain { program: toolchain::newest_clang(&folders)?, arguments: Vec::new() })
    };
    configured.filter(Toolchain::is_clang).or_else(newest).ok_or(NoClang::Absent)
}
