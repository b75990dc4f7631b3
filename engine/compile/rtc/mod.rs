//! The vendors' run-time compilers, hiprtc and NVRTC, as one implementation.

mod api;
mod comgr;
mod dialect;
mod headers;
mod symbols;
mod sys;

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use self::api::{Api, Program};
use self::comgr::Comgr;
use self::dialect::RtcSettings;
use super::cache::search::Search;
use super::profile;
use crate::binary::elf;
use crate::include::{numbers, warps};
use crate::module::{CompileError, Compiler, Image, Request, Scratch, signature};
use crate::source;
use crate::source::Prepared;
use crate::target::{Target, Vendor};

/// The variable in which a module from NVRTC adds up its use of the printf buffer.
pub const PRINTF_COUNTER: &CStr = c"hipscen_printf_bytes";

const DEPFILE: &str = "module.d";

/// Whether a GPU's code refers to what its `printf` needs.
pub(super) fn prints(vendor: Vendor, code: &[u8]) -> bool {
    let symbols: &[&[u8]] = match vendor {
        Vendor::Amd => &[b"hidden_hostcall_buffer", b"hidden_printf_buffer"],
        Vendor::Nvidia => &[b"vprintf"],
    };
    symbols.iter().any(|symbol| code.windows(symbol.len()).any(|part| part == *symbol))
}

/// A loaded hiprtc or NVRTC.
pub struct Rtc {
    api: Api,
    dialect: &'static RtcSettings,
    version: [i32; 2],
    path: PathBuf,
    /// The toolkit's own headers, such as `cuda_fp16.h`, where they are installed.
    toolkit_headers: Option<PathBuf>,
    comgr: OnceLock<Option<Comgr>>,
}

impl Rtc {
    /// # Safety
    /// Those of the library's symbols that have hiprtc's names have its signatures.
    pub unsafe fn hiprtc(library: Library, path: &Path) -> Result<Self, CompileError> {
        // SAFETY: the caller vouches for the signatures.
        let table = unsafe { sys::hiprtc::Table::from_library(library) };
        Self::new(table.map(Api::Hiprtc), &dialect::HIPRTC, path)
    }

    /// # Safety
    /// Those of the library's symbols that have NVRTC's names have its signatures.
    pub unsafe fn nvrtc(library: Library, path: &Path) -> Result<Self, CompileError> {
        // SAFETY: the caller vouches for the signatures.
        let table = unsafe { sys::nvrtc::Table::from_library(library) };
        let rtc = Self::new(table.map(Api::Nvrtc), &dialect::NVRTC, path)?;
        let [major, minor] = rtc.version;
        let builtins = rtc.path.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        // NVRTC asks the loader for this by name, which fails outside the loader's own folders
        // unless it is already loaded. If it is not here either, the first compile says so.
        // SAFETY: it is part of the library that the caller vouches for.
        std::mem::forget(unsafe { Library::new(&builtins) });
        let toolkit_headers = (rtc.path.ancestors().nth(2).map(|root| root.join("include")))
            .filter(|folder| folder.join("cuda_fp16.h").is_file());
        Ok(Self { toolkit_headers, ..rtc })
    }

    fn new(
        api: Result<Api, libloading::Error>,
        dialect: &'static RtcSettings,
        path: &Path,
    ) -> Result<Self, CompileError> {
        let api = api.map_err(|error| CompileError::Broken(error.to_string()))?;
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Ok(Self {
            version: api.version()?,
            api,
            dialect,
            path,
            toolkit_headers: None,
            comgr: OnceLock::new(),
        })
    }

    fn options(&self, request: &Request) -> Vec<String> {
        let mut options = Vec::new();
        if let Some(flag) = request.target.code_object_flag() {
            options.push(flag.to_owned());
            // The libraries built into comgr 6.3 lack the generic targets.
            let libraries = self.device_libraries();
            options.extend(libraries.map(|at| format!("--rocm-device-lib-path={}", at.display())));
        }
        options.extend(self.dialect.options(request));
        options.extend(self.toolkit_folders().map(|folder| format!("-I{}", folder.display())));
        options
    }

    /// CUDA 13 moved its standard library down into `cccl`.
    fn toolkit_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.toolkit_headers.iter().flat_map(|folder| [folder.clone(), folder.join("cccl")])
    }

    /// The folders that the flags in its environment variables name. `None` if those flags may read
    /// files in another way.
    fn appended_folders(&self) -> Option<Vec<PathBuf>> {
        let flags = self.dialect.flag_variables.iter().filter_map(|name| std::env::var(name).ok());
        let flags = flags.flat_map(|all| Vec::from_iter(all.split_whitespace().map(String::from)));
        let search = Search::of_options(Path::new("."), &Vec::from_iter(flags))?;
        search.forced.is_empty().then_some(search.folders)
    }

    fn device_libraries(&self) -> Option<PathBuf> {
        crate::compile::installation::device_libraries(self.path.ancestors().nth(2)?)
    }

    /// NVRTC looks beside a program for `#include "..."`. hiprtc makes a file of its name.
    fn program_name(&self, request: &Request) -> String {
        match self.api {
            Api::Hiprtc(_) => "module.hip".to_owned(),
            Api::Nvrtc(_) => request.source.path.to_string_lossy().into_owned(),
        }
    }

    /// `None` for NVRTC, and for a hiprtc that has no comgr beside it.
    fn comgr(&self) -> Option<&Comgr> {
        let load = || {
            let is_comgr = |file: &PathBuf| file.to_string_lossy().contains("/libamd_comgr.so");
            // SAFETY: it has comgr's name, and is part of the library that was vouched for.
            unsafe { Comgr::load(&self.files().into_iter().rfind(is_comgr)?) }
        };
        self.comgr.get_or_init(load).as_ref()
    }

    /// hiprtc crashes on a target that comgr does not know.
    fn check_target(&self, request: &Request) -> Result<(), CompileError> {
        request.check_target(self.dialect.vendor)?;
        let target = &request.target;
        if self.comgr().is_some_and(|comgr| !comgr.knows(target)) {
            let path = self.path.display();
            return Err(CompileError::Broken(format!("{path} does not know the target {target}")));
        }
        Ok(())
    }

    fn assembly(
        &self,
        program: &Program,
        code: &[u8],
        target: &Target,
    ) -> Result<String, CompileError> {
        if self.dialect.vendor == Vendor::Nvidia {
            return Ok(String::from_utf8_lossy(&program.ptx()?).replace('\0', ""));
        }
        let disassembler = self.comgr().and_then(|comgr| comgr.disassembler(target));
        let path = self.path.display();
        disassembler
            .ok_or_else(|| {
                CompileError::Broken(format!("assembly needs libamd_comgr beside {path}"))
            })?
            .listing(code)
    }

    fn attempt(&self, prepared: &Prepared) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let request = &prepared.request;
        self.check_target(request)?;
        let unit = signature::translation_unit(request, |index, address| {
            symbols::declarations(&self.api, index, address)
        })?;
        let unit = match self.dialect.vendor {
            Vendor::Amd => numbers::prefer_own_operators(&unit).into_owned(),
            Vendor::Nvidia => unit,
        };
        let prelude = self.dialect.prelude.concat();
        let source =
            [profile::system_marker(request), &prelude, &prepared.preamble, &unit].concat();
        let name = self.program_name(request);
        let compile = |options: &[String]| {
            let mut program = Program::new(&self.api, &name, &source, &self.dialect.headers())?;
            symbols::ask(&mut program, request)?;
            let messages = without_version_warning(program.compile(options)?);
            Ok::<_, CompileError>((program, messages))
        };
        let mut options = self.options(request);
        let asks_for_headers = self.dialect.vendor == Vendor::Amd && prepared.has_outside_headers;
        let scratch = asks_for_headers.then(|| Scratch::with([])).transpose()?;
        if let Some(scratch) = &scratch {
            let depfile = scratch.file(DEPFILE).display().to_string();
            options.extend(["-MD".to_owned(), "-MF".to_owned(), depfile]);
        }
        let (mut program, mut messages) = compile(&options)?;
        if self.dialect.vendor == Vendor::Nvidia
            && program.ptx().is_ok_and(|ptx| warps::could_shuffle_in_branches(&ptx))
        {
            options.push(warps::IN_BRANCHES.to_owned());
            (program, messages) = compile(&options)?;
        }

        let bytes = if request.target.is_ptx() { program.ptx() } else { program.code() }?;
        let assembly = request.assembly.then(|| self.assembly(&program, &bytes, &request.target));
        let image = Image {
            kernels: symbols::kernels(&program, &bytes, &request.kernels)?,
            variables: symbols::variables(&self.api, &program, &bytes, request)?,
            has_writable_variables: elf::has_writable_variables(&bytes),
            prints: prints(self.dialect.vendor, &bytes),
            messages,
            assembly: assembly.transpose()?,
            counters: None,
            bytes,
        };
        let headers = match self.dialect.vendor {
            Vendor::Amd => scratch.as_ref().map(listed_headers).unwrap_or_default(),
            Vendor::Nvidia => {
                let named = Search::named_by(request).map(|search| search.folders);
                let folders = [named, self.folders()].into_iter().flatten().flatten();
                headers::reached(&source, &self.dialect.headers(), &Vec::from_iter(folders))
            }
        };
        Ok((image, headers))
    }
}

impl Compiler for Rtc {
    fn version(&self) -> String {
        let name = if self.dialect.vendor == Vendor::Amd { "hiprtc" } else { "NVRTC" };
        let file = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let ([major, minor], file) = (self.version, file.file_name().unwrap_or_default());
        format!("{name} {major}.{minor} ({})", file.display())
    }

    fn files(&self) -> Vec<PathBuf> {
        let is_companion = |entry: &std::fs::DirEntry| {
            let name = entry.file_name();
            self.dialect.companions.iter().any(|start| name.to_string_lossy().starts_with(start))
        };
        let beside = self.path.parent().and_then(|folder| folder.read_dir().ok());
        let companions = beside.into_iter().flatten().flatten().filter(is_companion);
        let mut files: BTreeSet<_> =
            companions.filter_map(|entry| entry.path().canonicalize().ok()).collect();
        files.insert(self.path.clone());
        files.extend(self.toolkit_headers.iter().map(|folder| folder.join("cuda_fp16.h")));
        files.extend(self.device_libraries().map(|folder| folder.join("ockl.bc")));
        files.into_iter().collect()
    }

    fn settings(&self) -> Vec<String> {
        let RtcSettings { prelude, flags, variables, .. } = *self.dialect;
        let environment: BTreeSet<_> = std::env::vars_os()
            .map(|(name, value)| format!("{}={}", name.display(), value.display()))
            .filter(|setting| variables.iter().any(|start| setting.starts_with(start)))
            .collect();
        let headers = self.dialect.headers().into_iter().flat_map(<[_; 2]>::from);
        let fixed = prelude.iter().chain(flags).copied().chain(headers).map(str::to_owned);
        fixed.chain([format!("{:?}", self.version)]).chain(environment).collect()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        let mut folders = self.appended_folders()?;
        folders.extend(self.toolkit_folders());
        if self.dialect.vendor == Vendor::Amd {
            let named = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(std::env::var_os);
            let roots =
                named.map(PathBuf::from).chain(self.path.ancestors().nth(2).map(Into::into));
            folders.extend(roots.map(|root| root.join("include")));
        }
        Some(folders)
    }

    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let folders = self.folders().unwrap_or_default();
        source::compile(request, source::Library::StandIns, &folders, |it| self.attempt(it))
    }
}

/// The headers that hiprtc has listed, without its own temporary files. If it wrote no list, the
/// list itself is given: the cache keeps nothing that depends on a missing file.
fn listed_headers(scratch: &Scratch) -> Vec<PathBuf> {
    match scratch.headers(DEPFILE, Path::new(".")) {
        Ok(headers) => headers.into_iter().filter(|header| header.is_file()).collect(),
        Err(_) => vec![scratch.file(DEPFILE)],
    }
}

/// Drops what hiprtc 6.3 says of every generic target, which is no warning about the source.
fn without_version_warning(messages: String) -> String {
    match messages.split_once('\n') {
        Some((first, rest)) if first.starts_with("warning: code object v6 is still in") => {
            if rest.starts_with("1 warning generated") { String::new() } else { rest.to_owned() }
        }
        _ => messages,
    }
}
