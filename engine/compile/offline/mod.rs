//! The compilers that are programs: hipcc, nvcc and clang, asked for device code alone.

mod blame;
mod command;
mod language;
mod locate;
mod symbols;

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;

pub use language::{NVCC_HEADERS, ROCM_HEADERS};
pub use locate::NoCompiler;

use self::command::{ASSEMBLY, CODE, DEPFILE, IR, Output, UNIT};
use self::locate::{Driver, Environment, Installation};
use super::host::toolchain::Toolchain;
use super::rtc;
use crate::binary::elf;
use crate::module::{CompileError, Compiler, Image, Request, Scratch, search_path, signature};
use crate::source;
use crate::source::{Library, Prepared};
use crate::target::Vendor;

/// How the names of the environment variables that these compilers read begin.
const VARIABLES: [&str; 11] = [
    "HIP_",
    "HIPCC_",
    "ROCM_PATH",
    "DEVICE_LIB_PATH",
    "NVCC_",
    "CUDA_HOME",
    "CUDA_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
];

/// Those that hold further flags.
const FLAG_VARIABLES: [&str; 3] =
    ["HIPCC_COMPILE_FLAGS_APPEND", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];

/// Compiles for one vendor's GPUs with a program on this machine.
pub struct Offline {
    installation: Installation,
    files: OnceLock<Vec<PathBuf>>,
}

impl Offline {
    /// Uses `HIPSCEN_HIPCC` or `HIPSCEN_NVCC`, else the vendor's compiler, else the newest clang.
    pub fn find(vendor: Vendor) -> Result<Self, NoCompiler> {
        Self::find_in(vendor, &|name| env::var_os(name))
    }

    /// As [`Self::find`], with these environment variables.
    pub fn find_in(vendor: Vendor, environment: Environment) -> Result<Self, NoCompiler> {
        Ok(Self { installation: Installation::find(vendor, environment)?, files: OnceLock::new() })
    }

    /// This clang, with none of NVIDIA's toolkit.
    pub(super) fn bare_nvidia(toolchain: Toolchain) -> Self {
        let (vendor, driver) = (Vendor::Nvidia, Driver::Clang);
        let installation =
            Installation { vendor, driver, toolchain, hip_root: None, device_libraries: None };
        Self { installation, files: OnceLock::new() }
    }

    /// Has clang compile for a PTX target, with an `edit` of its IR before that is optimised.
    pub(super) fn through_ir(
        &self,
        request: &Request,
        edit: impl Fn(String) -> Result<String, CompileError>,
    ) -> Result<(Image, Vec<PathBuf>), CompileError> {
        source::compile(
            request,
            Library::System,
            &self.searched().unwrap_or_default(),
            |prepared| {
                let (request, scratch) = (&prepared.request, self.prepare(prepared)?);
                let messages = self.run(request, &scratch, Output::Ir)?;
                let ir = String::from_utf8_lossy(&scratch.read(IR)?).into_owned();
                scratch.write(IR, edit(ir)?.as_bytes())?;
                scratch.run(
                    &mut command::ir_to_ptx(&self.installation, &request.target, &scratch),
                    &[],
                )?;
                self.collect(request, &scratch, messages)
            },
        )
    }

    /// The folders that it searches for headers with no option of a request's.
    fn searched(&self) -> Option<Vec<PathBuf>> {
        let Installation { driver, toolchain, hip_root, .. } = &self.installation;
        let mut folders = toolchain.folders(match driver {
            Driver::Clang => &["-v"],
            // Without a target, hipcc would look for a GPU.
            Driver::Hipcc => &["-v", "--offload-arch=gfx900"],
            Driver::Nvcc => &["-Xcompiler", "-v"],
        })?;
        folders.extend(hip_root.iter().map(|root| root.join("include")));
        Some(folders)
    }

    fn prepare(&self, prepared: &Prepared) -> Result<Scratch, CompileError> {
        prepared.request.check_target(self.installation.vendor)?;
        let unit = language::unit(&self.installation, prepared)?;
        let headers = language::headers(&self.installation).into_iter();
        Scratch::with(headers.chain([(UNIT, unit.as_str())]))
    }

    fn run(
        &self,
        request: &Request,
        scratch: &Scratch,
        output: Output,
    ) -> Result<String, CompileError> {
        let mut command = command::command(&self.installation, request, scratch, output)?;
        scratch.run(&mut command, self.installation.driver.error_codes())
    }

    /// NVIDIA's symbols are read from the PTX.
    fn needs_assembly(&self, request: &Request) -> bool {
        request.assembly || self.installation.vendor == Vendor::Nvidia
    }

    fn attempt(&self, prepared: &Prepared) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let (request, scratch) = (&prepared.request, self.prepare(prepared)?);
        let run = |output| self.run(request, &scratch, output);
        let is_ptx = request.target.is_ptx();
        let messages = run(if is_ptx { Output::Assembly } else { Output::Code })?;
        // nvcc leaves the PTX behind on its way to a cubin.
        if self.needs_assembly(request) && !is_ptx && self.installation.driver != Driver::Nvcc {
            run(Output::Assembly).map_err(|error| CompileError::Broken(error.to_string()))?;
        }
        self.collect(request, &scratch, messages)
    }

    /// The image that a compile has left in `scratch`, and the headers that it read.
    fn collect(
        &self,
        request: &Request,
        scratch: &Scratch,
        messages: String,
    ) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let vendor = &self.installation.vendor;
        let assembly =
            self.needs_assembly(request).then(|| scratch.read_text(ASSEMBLY)).transpose()?;
        let bytes = if request.target.is_ptx() {
            [scratch.read(ASSEMBLY)?, vec![0]].concat()
        } else {
            scratch.read(CODE)?
        };
        let image = Image {
            kernels: match (vendor, &assembly) {
                (Vendor::Nvidia, Some(ptx)) => symbols::in_ptx(ptx, &request.kernels),
                _ => symbols::in_code_object(&bytes, &request.kernels),
            }?,
            variables: match (vendor, &assembly) {
                (Vendor::Nvidia, Some(ptx)) => signature::variables_in_ptx(request, ptx),
                _ => signature::variables_in_elf(request, &bytes),
            }?,
            has_writable_variables: elf::has_writable_variables(&bytes),
            prints: rtc::prints(*vendor, &bytes),
            bytes,
            messages,
            assembly: assembly.filter(|_| request.assembly),
            counters: None,
        };
        let mut headers = scratch.headers(DEPFILE, request.source.folder())?;
        // nvcc lists the names in `#line` directives too.
        headers.retain(|header| *header != request.source.path && header.is_file());
        Ok((image, headers))
    }
}

impl Compiler for Offline {
    fn version(&self) -> String {
        self.installation.toolchain.version()
    }

    fn files(&self) -> Vec<PathBuf> {
        self.files.get_or_init(|| self.installation.files()).clone()
    }

    fn settings(&self) -> Vec<String> {
        let environment: BTreeSet<_> = env::vars_os()
            .map(|(name, value)| format!("{}={}", name.display(), value.display()))
            .filter(|setting| VARIABLES.iter().any(|start| setting.starts_with(start)))
            .collect();
        let headers = language::headers(&self.installation).into_iter().map(|(_, text)| text);
        let fixed = [format!("{:?}", self.installation), language::prelude(&self.installation)];
        headers.map(str::to_owned).chain(fixed).chain(environment).collect()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        let flags = FLAG_VARIABLES.map(|name| env::var(name).unwrap_or_default()).join(" ");
        let is_traceable = self.installation.toolchain.is_traceable()
            && !flags.split_whitespace().any(search_path::is_untraceable);
        self.searched().filter(|_| is_traceable)
    }

    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let folders = self.searched().unwrap_or_default();
        source::compile(request, Library::System, &folders, |prepared| self.attempt(prepared))
            .map_err(|error| {
                if self.installation.is_bare() { blame::missing_headers(error) } else { error }
            })
            .map_err(blame::missing_libraries)
    }
}
