//! The offline compilers, hipcc, nvcc and clang, run as programs to compile only device code.

mod command;
mod installation_errors;
mod locate;

use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;

pub use locate::NoCompiler;
use regex::Regex;

use self::command::{ASSEMBLY, CODE, DEPFILE, IR, Output, UNIT};
use self::installation_errors::{missing_headers, missing_libraries};
use self::locate::{Driver, Environment, Installation};
use super::host::toolchain::Toolchain;
use super::{headers_and_environment, kernels, rtc, scratch_folder};
use crate::binary::elf;
use crate::include::CUDA_VECTORS;
use crate::module::{CompileError, Compiler, Image, Request, Scratch, search_path, signature};
use crate::source::{self, Library, Outcome, Prepared, prefer_own_operators};
use crate::target::Vendor;

/// The prefixes of the environment variables that these compilers read.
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

/// The environment variables that hold further flags.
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

    /// Compiles for NVIDIA's GPUs with the given clang, and none of the CUDA toolkit.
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
    ) -> Outcome {
        let folders = self.searched().unwrap_or_default();
        source::compile(request, Library::System, &folders, |prepared| {
            let (request, scratch) = (&prepared.request, self.prepare(prepared)?);
            let messages = self.run(request, &scratch, Output::Ir)?;
            let ir = String::from_utf8_lossy(&scratch.read(IR)?).into_owned();
            scratch.write(IR, edit(ir)?.as_bytes())?;
            let mut command = command::ir_to_ptx(&self.installation, &request.target, &scratch);
            scratch.run(&mut command, &[])?;
            self.collect(request, &scratch, messages)
        })
    }

    /// The folders that the compiler searches for headers by default.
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

    /// Writes the translation unit and our headers to a new temporary folder.
    fn prepare(&self, prepared: &Prepared) -> Result<Scratch, CompileError> {
        let (request, installation) = (&prepared.request, &self.installation);
        request.check_target(installation.vendor)?;
        let mut start = String::new();
        // The defines go into the text, since nvcc splits a `-D` at each comma. As with `-D`, a
        // line break ends a value. The blank line after it stops a trailing backslash.
        for (name, value) in &request.defines {
            let definition = format!("{name} {value}");
            let line = definition.split(['\n', '\r']).next().unwrap_or_default();
            start += &format!("#define {line}\n\n");
        }
        let unit = signature::translation_unit(request, |index, address| {
            format!("__device__ auto {} = {address};", signature::pointer(index))
        })?;
        let is_amd = installation.vendor == Vendor::Amd;
        let has_hips_headers = is_amd && !installation.is_bare();
        let unit = if has_hips_headers { prefer_own_operators(&unit).into_owned() } else { unit };
        let has_cuda_vectors = !is_amd || request.source.dialect().has_cuda_vectors();
        start.extend(has_cuda_vectors.then(|| format!("#define {CUDA_VECTORS}\n")));
        let libraries = u8::from(installation.device_libraries.is_some());
        if is_amd && installation.is_bare() {
            start += &format!("#define HIPSCEN_DEVICE_LIBRARIES {libraries}\n");
        }
        let text = prepared.whole_text(&(start + &installation.kind().prelude()), &unit);
        scratch_folder(installation.kind(), &[(UNIT, &text)])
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

    fn needs_assembly(&self, request: &Request) -> bool {
        // For NVIDIA, the symbols of kernels and variables are read from the PTX.
        request.assembly || self.installation.vendor == Vendor::Nvidia
    }

    fn attempt(&self, prepared: &Prepared) -> Outcome {
        let (request, scratch) = (&prepared.request, self.prepare(prepared)?);
        let run = |output| self.run(request, &scratch, output);
        let is_ptx = request.target.is_ptx();
        let messages = run(if is_ptx { Output::Assembly } else { Output::Code })?;
        // nvcc needs no second run for assembly: it leaves the PTX behind on its way to a cubin.
        if self.needs_assembly(request) && !is_ptx && self.installation.driver != Driver::Nvcc {
            run(Output::Assembly).map_err(|error| CompileError::Broken(error.to_string()))?;
        }
        self.collect(request, &scratch, messages)
    }

    /// The image that a compile has left in `scratch`, and the headers that it read.
    fn collect(&self, request: &Request, scratch: &Scratch, messages: String) -> Outcome {
        let (vendor, names) = (self.installation.vendor, &request.kernels);
        let assembly =
            self.needs_assembly(request).then(|| scratch.read_text(ASSEMBLY)).transpose()?;
        let bytes = match request.target.is_ptx() {
            true => [scratch.read(ASSEMBLY)?, vec![0]].concat(),
            false => scratch.read(CODE)?,
        };
        // `prepare` added a pointer to each kernel. Its initialiser names the kernel's symbol.
        let (kernels, variables) = match vendor {
            Vendor::Amd => {
                let symbol = |at| signature::function_pointed_to(&bytes, &signature::pointer(at));
                let kernels = kernels(names, signature::find(&bytes, names.len())?, symbol)?;
                (kernels, signature::variables_in_elf(request, &bytes)?)
            }
            Vendor::Nvidia => {
                let ptx = assembly.as_deref().unwrap_or_default();
                let symbol = |at| {
                    let pointer = format!(r"\.u64 {} = ([\w$]+);", signature::pointer(at));
                    Some(Regex::new(&pointer).ok()?.captures(ptx)?[1].to_owned())
                };
                let kernels = kernels(names, signature::among_ptx(ptx, names.len())?, symbol)?;
                (kernels, signature::variables_in_ptx(request, ptx)?)
            }
        };
        let image = Image {
            kernels,
            variables,
            has_writable_variables: elf::has_writable_variables(&bytes),
            prints: rtc::prints(vendor, &bytes),
            bytes,
            messages,
            assembly: assembly.filter(|_| request.assembly),
            counters: None,
        };
        let mut headers = scratch.headers(DEPFILE, request.source.folder())?;
        // nvcc also lists the file names in `#line` directives, which are not headers.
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
        let shared = headers_and_environment(self.installation.kind(), &VARIABLES);
        [vec![format!("{:?}", self.installation)], shared].concat()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        let flags = FLAG_VARIABLES.map(|name| env::var(name).unwrap_or_default()).join(" ");
        let is_traceable = self.installation.toolchain.is_traceable()
            && !flags.split_whitespace().any(search_path::is_untraceable);
        self.searched().filter(|_| is_traceable)
    }

    fn compile(&self, request: &Request) -> Outcome {
        let folders = self.searched().unwrap_or_default();
        source::compile(request, Library::System, &folders, |prepared| self.attempt(prepared))
            .map_err(|it| if self.installation.is_bare() { missing_headers(it) } else { it })
            .map_err(missing_libraries)
    }
}
