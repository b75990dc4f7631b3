//! The vendors' run-time compilers, hiprtc and NVRTC, as one implementation.

mod api;
mod comgr;
mod dependencies;
mod settings;
mod symbols;
mod sys;

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use self::api::{Api, Program};
use self::comgr::Comgr;
use self::settings::{HIPRTC, NVRTC, RtcSettings};
use super::cache::Search;
use super::{headers_and_environment, installation};
use crate::binary::elf;
use crate::include::CompilerKind;
use crate::module::{CompileError, Compiler, Image, Request, Scratch, signature};
use crate::source::{self, Outcome, Prepared, convergence, prefer_own_operators};
use crate::target::{Target, Vendor};

/// The device variable in which a module from NVRTC counts the printf buffer bytes that it uses.
pub const PRINTF_COUNTER: &CStr = c"hipscen_printf_bytes";

const DEPFILE: &str = "module.d";

/// Whether a code object, cubin or PTX uses `printf`, going by the symbols that it refers to.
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
    settings: &'static RtcSettings,
    version: [i32; 2],
    path: PathBuf,
    /// The toolkit's own headers, such as `cuda_fp16.h`, where they are installed.
    toolkit_headers: Option<PathBuf>,
    comgr: OnceLock<Option<Comgr>>,
}

impl Rtc {
    /// # Safety
    /// Each symbol of the library that has the name of a hiprtc function has that signature.
    pub unsafe fn hiprtc(library: Library, path: &Path) -> Result<Self, CompileError> {
        // SAFETY: the caller promises the signatures, and the table keeps the library loaded.
        let table = unsafe { sys::hiprtc::Table::from_library(library) };
        Self::new(table.map(Api::Hiprtc), &HIPRTC, path)
    }

    /// # Safety
    /// Each symbol of the library that has the name of an NVRTC function has that signature.
    pub unsafe fn nvrtc(library: Library, path: &Path) -> Result<Self, CompileError> {
        // SAFETY: the caller promises the signatures, and the table keeps the library loaded.
        let table = unsafe { sys::nvrtc::Table::from_library(library) };
        let rtc = Self::new(table.map(Api::Nvrtc), &NVRTC, path)?;
        let [major, minor] = rtc.version;
        let builtins = rtc.path.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        // NVRTC opens its built-ins by name, which fails outside the loader's own folders unless
        // they are loaded already. If they are not here either, the first compile says so.
        // SAFETY: this runs only code that NVRTC would load itself, and it is never unloaded.
        std::mem::forget(unsafe { Library::new(&builtins) });
        let toolkit_headers = (rtc.path.ancestors().nth(2).map(|root| root.join("include")))
            .filter(|folder| folder.join("cuda_fp16.h").is_file());
        Ok(Self { toolkit_headers, ..rtc })
    }

    fn new(
        api: Result<Api, libloading::Error>,
        settings: &'static RtcSettings,
        path: &Path,
    ) -> Result<Self, CompileError> {
        let api = api.map_err(|error| CompileError::Broken(error.to_string()))?;
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let version = api.version()?;
        Ok(Self { api, settings, version, path, toolkit_headers: None, comgr: OnceLock::new() })
    }

    fn options(&self, request: &Request) -> Vec<String> {
        let mut options = Vec::new();
        if let Some(flag) = request.target.code_object_flag() {
            options.push(flag.to_owned());
            // Use the installed device libraries: those inside comgr 6.3 lack the generic targets.
            let libraries = self.device_libraries();
            options.extend(libraries.map(|at| format!("--rocm-device-lib-path={}", at.display())));
        }
        options.extend(self.settings.options(request));
        options.extend(self.toolkit_folders().map(|folder| format!("-I{}", folder.display())));
        options
    }

    /// The CUDA toolkit's header folders. From CUDA 13 on, its standard library is under `cccl`.
    fn toolkit_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.toolkit_headers.iter().flat_map(|folder| [folder.clone(), folder.join("cccl")])
    }

    /// The include folders that flags in the compiler's environment variables add. `None` if those
    /// flags may read files in another way.
    fn appended_folders(&self) -> Option<Vec<PathBuf>> {
        let flags = self.settings.flag_variables.iter().filter_map(|name| std::env::var(name).ok());
        let flags = flags.flat_map(|all| Vec::from_iter(all.split_whitespace().map(String::from)));
        let search = Search::of_options(Path::new("."), &Vec::from_iter(flags))?;
        search.forced.is_empty().then_some(search.folders)
    }

    fn device_libraries(&self) -> Option<PathBuf> {
        installation::device_libraries(self.path.ancestors().nth(2)?)
    }

    /// AMD's code object manager. `None` for NVRTC, and for a hiprtc that has no comgr beside it.
    fn comgr(&self) -> Option<&Comgr> {
        let load = || {
            let is_comgr = |file: &PathBuf| file.to_string_lossy().contains("/libamd_comgr.so");
            // SAFETY: the file has comgr's name and lies beside hiprtc, which loads it too.
            unsafe { Comgr::load(&self.files().into_iter().rfind(is_comgr)?) }
        };
        self.comgr.get_or_init(load).as_ref()
    }

    /// Refuses another vendor's target, and a target unknown to comgr, on which hiprtc would crash.
    fn check_target(&self, request: &Request) -> Result<(), CompileError> {
        request.check_target(self.settings.vendor)?;
        let target = &request.target;
        if self.comgr().is_some_and(|comgr| !comgr.knows(target)) {
            let path = self.path.display();
            return Err(CompileError::Broken(format!("{path} does not know the target {target}")));
        }
        Ok(())
    }

    fn disassemble(&self, code: &[u8], target: &Target) -> Result<String, CompileError> {
        let disassembler = self.comgr().and_then(|comgr| comgr.disassembler(target));
        let path = self.path.display();
        let lacks = || CompileError::Broken(format!("assembly needs libamd_comgr beside {path}"));
        disassembler.ok_or_else(lacks)?.listing(code)
    }

    fn attempt(&self, prepared: &Prepared) -> Outcome {
        let (request, vendor) = (&prepared.request, self.settings.vendor);
        self.check_target(request)?;
        let unit = signature::translation_unit(request, |index, address| {
            symbols::declarations(&self.api, index, address)
        })?;
        // hiprtc creates a file with the program's name, so it gets a plain name. NVRTC looks in
        // that name's folder for `#include "..."`, so it gets the source's path.
        let (name, unit, can_list_headers) = match vendor {
            Vendor::Amd => ("module.hip".into(), prefer_own_operators(&unit), true),
            Vendor::Nvidia => (request.source.path.to_string_lossy(), unit.into(), false),
        };
        let kind = CompilerKind::Runtime(vendor);
        let (source, built_in) = (prepared.whole_text(&kind.prelude(), &unit), kind.headers());
        let compile = |options: &[String]| {
            let mut program = Program::new(&self.api, &name, &source, &built_in)?;
            symbols::add_names(&mut program, request)?;
            let messages = without_version_warning(program.compile(options)?);
            Ok::<_, CompileError>((program, messages))
        };
        let mut options = self.options(request);
        let asks_for_headers = can_list_headers && prepared.has_outside_headers;
        let scratch = asks_for_headers.then(|| Scratch::with([])).transpose()?;
        if let Some(scratch) = &scratch {
            let depfile = scratch.file(DEPFILE).display().to_string();
            options.extend(["-MD".to_owned(), "-MF".to_owned(), depfile]);
        }
        let (mut program, mut messages) = compile(&options)?;
        // NVRTC only: if it is safe, recompile so that shuffles with no mask use the active lanes.
        if program.ptx().is_ok_and(|ptx| convergence::could_shuffle_in_branches(&ptx)) {
            options.push(convergence::IN_BRANCHES.to_owned());
            (program, messages) = compile(&options)?;
        }

        let bytes = if request.target.is_ptx() { program.ptx() } else { program.code() }?;
        let assembly = request.assembly.then(|| match vendor {
            Vendor::Amd => self.disassemble(&bytes, &request.target),
            Vendor::Nvidia => Ok(String::from_utf8_lossy(&program.ptx()?).replace('\0', "")),
        });
        let image = Image {
            kernels: symbols::kernels(&program, &bytes, &request.kernels)?,
            variables: symbols::variables(&program, &bytes, request)?,
            has_writable_variables: elf::has_writable_variables(&bytes),
            prints: prints(vendor, &bytes),
            messages,
            assembly: assembly.transpose()?,
            counters: None,
            bytes,
        };
        let headers = match vendor {
            Vendor::Amd => scratch.as_ref().map(listed_headers).unwrap_or_default(),
            Vendor::Nvidia => {
                let named = Search::named_by(request).map(|search| search.folders);
                let folders = [named, self.folders()].into_iter().flatten().flatten();
                dependencies::reached(&source, &built_in, &Vec::from_iter(folders))
            }
        };
        Ok((image, headers))
    }
}

impl Compiler for Rtc {
    fn version(&self) -> String {
        let ([major, minor], file) = (self.version, self.path.file_name().unwrap_or_default());
        format!("{} {major}.{minor} ({})", self.settings.name, file.display())
    }

    fn files(&self) -> Vec<PathBuf> {
        let is_part = |entry: &std::fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            self.settings.library_prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        let beside = self.path.parent().and_then(|folder| folder.read_dir().ok());
        let parts = beside.into_iter().flatten().flatten().filter(is_part);
        let mut files = BTreeSet::from_iter(parts.filter_map(|it| it.path().canonicalize().ok()));
        files.insert(self.path.clone());
        files.extend(self.toolkit_headers.iter().map(|folder| folder.join("cuda_fp16.h")));
        files.extend(self.device_libraries().map(|folder| folder.join("ockl.bc")));
        files.into_iter().collect()
    }

    fn settings(&self) -> Vec<String> {
        let RtcSettings { vendor, flags, variable_prefixes, .. } = *self.settings;
        let shared = headers_and_environment(CompilerKind::Runtime(vendor), variable_prefixes);
        [vec![flags.join(" "), format!("{:?}", self.version)], shared].concat()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        let mut folders = self.appended_folders()?;
        let named = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(std::env::var_os);
        let roots = named.map(PathBuf::from).chain(self.path.ancestors().nth(2).map(Into::into));
        match self.settings.vendor {
            Vendor::Amd => folders.extend(roots.map(|root| root.join("include"))),
            Vendor::Nvidia => folders.extend(self.toolkit_folders()),
        }
        Some(folders)
    }

    fn compile(&self, request: &Request) -> Outcome {
        let folders = self.folders().unwrap_or_default();
        source::compile(request, source::Library::StandIns, &folders, |it| self.attempt(it))
    }
}

/// The headers in hiprtc's depfile, without its temporary files. If it wrote no depfile, that
/// missing file is returned, so that the cache will not keep the result.
fn listed_headers(scratch: &Scratch) -> Vec<PathBuf> {
    match scratch.headers(DEPFILE, Path::new(".")) {
        Ok(headers) => headers.into_iter().filter(|header| header.is_file()).collect(),
        Err(_) => vec![scratch.file(DEPFILE)],
    }
}

/// Drops the warning that hiprtc 6.3 gives for every generic target, whatever the source.
fn without_version_warning(messages: String) -> String {
    match messages.split_once('\n') {
        Some((first, rest)) if first.starts_with("warning: code object v6 is still in") => {
            if rest.starts_with("1 warning generated") { String::new() } else { rest.to_owned() }
        }
        _ => messages,
    }
}
