//! Runs the host's C++ compiler to make a shared library, and reads the kernels out of that.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use object::{Object, ObjectSymbol};

use super::toolchain::{NoToolchain, Toolchain};
use super::{core_only, lockstep, sanitize};
use crate::binary::elf;
use crate::compile::{headers_and_environment, kernels, scratch_folder};
use crate::include::{CUDA_VECTORS, CompilerKind};
use crate::module::{CompileError, Compiler, Image, Request, Scratch, signature};
use crate::source::{self, Library, Outcome, Prepared};

/// Both g++ and clang take all of these. A request's options come later, and so override them.
const FLAGS: &[&str] = &[
    "-std=c++17",
    "-O2",
    "-ftree-vectorize",
    // The SLP vectoriser would keep `threadIdx` in memory, so the thread loop would stay scalar.
    "-fno-tree-slp-vectorize",
    "-shared",
    "-fPIC",
    "-pipe",
    "-fvisibility=hidden",
    "-fdiagnostics-color=never",
    // Device code has no exceptions and no `errno`, and its `char` is signed.
    "-fno-exceptions",
    "-fno-math-errno",
    "-fsigned-char",
    // Kernels pun types freely.
    "-fno-strict-aliasing",
    // With no fused multiply-adds, results depend on neither the compiler nor the processor.
    "-ffp-contract=off",
    // A kernel that faults, hangs or overflows its stack must do so here too.
    "-fno-delete-null-pointer-checks",
    "-fno-finite-loops",
    "-fstack-clash-protection",
    // A built-in or fortified `printf` would call the C library, and not hipscen's own `printf`.
    "-fno-builtin-printf",
    "-U_FORTIFY_SOURCE",
    // Kernels have a heap of their own, which can run out.
    "-fno-builtin-malloc",
    "-fno-builtin-free",
    "-fcheck-new",
    "-Wl,--wrap=malloc,--wrap=free,--wrap=_Znwm,--wrap=_Znam",
    "-Wl,--wrap=_ZnwmRKSt9nothrow_t,--wrap=_ZnamRKSt9nothrow_t",
    "-Wl,--wrap=_ZdlPv,--wrap=_ZdaPv,--wrap=_ZdlPvm,--wrap=_ZdaPvm",
    // An undefined symbol must fail the link, and not the later load.
    "-Wl,-z,defs",
    "-Wl,--as-needed",
];

/// The environment variables that change what g++ or clang reads or runs.
const ENVIRONMENT: &[&str] = &[
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "CCC_OVERRIDE_OPTIONS",
];

/// The file to compile. It is alone in its folder, since `#include "..."` looks there first.
const UNIT: &str = "unit/hipscen_module.cpp";

const EXPORTS: &str = include_str!("exports.map");
const QUIET: [&str; 2] = ["-w", "-Wno-unused-command-line-argument"];

const PRELUDE: &str = "prelude.h";
const ASSEMBLY: &str = "module.s";
const LOCKSTEP_ASSEMBLY: &str = "lockstep.s";
const SANITIZED_IR: &str = "sanitized.ll";
const SANITIZED_ASSEMBLY: &str = "sanitized.s";
const LIBRARY: &str = "module.so";
const DEPFILE: &str = "module.d";

/// Compiles kernels for the CPU device.
pub struct HostCompiler {
    toolchain: Toolchain,
    files: OnceLock<Vec<PathBuf>>,
}

impl HostCompiler {
    /// Uses `HIPSCEN_CXX`, else `CXX`, else the first of `c++`, `g++` and `clang++` on `PATH`.
    pub fn find() -> Result<Self, NoToolchain> {
        Toolchain::find(|name| env::var_os(name)).map(Self::with)
    }

    pub fn with(toolchain: Toolchain) -> Self {
        Self { toolchain, files: OnceLock::new() }
    }
}

/// The runs of the compiler that make one image, and the folder that they share.
struct Job<'a> {
    toolchain: &'a Toolchain,
    request: &'a Request,
    scratch: Scratch,
}

impl<'a> Job<'a> {
    fn new(toolchain: &'a Toolchain, prepared: &'a Prepared) -> Result<Self, CompileError> {
        let request = &prepared.request;
        let unit = signature::translation_unit(request, |index, address| {
            format!("HIPSCEN_ENTRY({}, {address})", entry_symbol(index))
        })?;
        let (unit, prelude) = (prepared.whole_text("", &unit), prelude(request));
        let files = [(UNIT, &*unit), (PRELUDE, &prelude), ("exports.map", EXPORTS)];
        Ok(Self { toolchain, request, scratch: scratch_folder(CompilerKind::Cpu, &files)? })
    }

    /// Runs the compiler on `input` to make `output`, with `flags` last. Returns its messages.
    fn run(&self, input: &str, output: &str, flags: &[&str]) -> Result<String, CompileError> {
        self.scratch.run(self.command(input, output).args(flags), &[1])
    }

    /// Compiles `input` to assembly or IR with no warnings, and returns that text.
    fn translate(&self, input: &str, output: &str, flags: &[&str]) -> Result<String, CompileError> {
        self.run(input, output, &[flags, &QUIET, &["-S"]].concat())?;
        Ok(String::from_utf8_lossy(&self.scratch.read(output)?).into_owned())
    }

    /// Writes edited `assembly` to the file `name`, and links that into a library.
    fn link(&self, name: &str, assembly: &str, flags: &[&str]) -> Result<Vec<u8>, CompileError> {
        self.scratch.write(name, assembly.as_bytes())?;
        self.run(name, LIBRARY, &[flags, &QUIET].concat())?;
        self.scratch.read(LIBRARY)
    }

    fn command(&self, input: &str, output: &str) -> Command {
        let Self { request, scratch, .. } = self;
        let mut command = self.toolchain.command();
        let folder = request.source.folder();
        command.current_dir(folder).args(FLAGS);
        command.arg("-iquote").arg(folder).arg("-I").arg(scratch.file("include"));
        command.arg("-include").arg(scratch.file(PRELUDE));
        command.args(request.target.warp_size().map(|size| format!("-DHIPSCEN_WARP_SIZE={size}")));
        command.args(core_only::suffices(request).then_some(core_only::FLAG));
        let is_cuda = request.source.dialect().has_cuda_vectors();
        command.args(is_cuda.then(|| format!("-D{CUDA_VECTORS}")));
        for folder in &request.include_dirs {
            command.arg("-I").arg(folder);
        }
        command.args(request.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.args(["-MD", "-MT", "module", "-MF"]).arg(scratch.file(DEPFILE));
        command.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(scratch.file("exports.map"));
        command.arg(scratch.file(input)).arg("-o").arg(scratch.file(output));
        command.args(&request.options);
        command
    }

    fn image(&self, has_volatile: bool) -> Outcome {
        let Self { request, scratch, .. } = self;
        let messages = self.run(UNIT, LIBRARY, &[])?;
        let bytes = scratch.read(LIBRARY)?;
        let assembly = request.assembly.then(|| {
            let flags = ["-S", "-DHIPSCEN_ASSEMBLY", "-Wno-unused-command-line-argument"];
            scratch.run(self.command(UNIT, ASSEMBLY).args(flags), &[])?;
            scratch.read_text(ASSEMBLY)
        });
        let headers = scratch.headers(DEPFILE, request.source.folder())?;
        let watches_volatile = has_volatile && lockstep::mentions_volatile(request, &headers);
        let in_lockstep = self.in_lockstep(&bytes, watches_volatile)?;
        let sanitized = request.sanitize.then(|| {
            let lockstep = in_lockstep.is_some().then_some(watches_volatile);
            self.sanitized(lockstep::is_by_clang(&bytes), lockstep)
        });
        let symbol = |index| Some(entry_symbol(index));
        let probes = signature::find(&bytes, request.kernels.len())?;
        let image = Image {
            kernels: kernels(&request.kernels, probes, symbol)?,
            variables: signature::variables_in_elf(request, &bytes)?,
            has_writable_variables: elf::has_writable_variables(&bytes),
            // Our `printf` is emitted only if it is called, and is variadic, so never inlined.
            prints: has_symbol(&bytes, "printf"),
            bytes: sanitized.transpose()?.or(in_lockstep).unwrap_or(bytes),
            messages,
            assembly: assembly.transpose()?,
            counters: None,
        };
        Ok((image, headers))
    }

    /// A slow library in which each warp's threads run together (in *lockstep*), or `None` if the
    /// `fast` library will do. With `volatile`, those threads also wait at volatile accesses.
    fn in_lockstep(&self, fast: &[u8], volatile: bool) -> Result<Option<Vec<u8>>, CompileError> {
        if self.request.kernels.is_empty() || !(volatile || has_symbol(fast, lockstep::MARKER)) {
            return Ok(None);
        }
        let jump = lockstep::JUMP.ok_or_else(|| {
            CompileError::Broken("warps run in lockstep only on x86-64 and AArch64".to_owned())
        })?;
        let flags = lockstep::flags(lockstep::is_by_clang(fast), volatile);
        let assembly = self.translate(UNIT, LOCKSTEP_ASSEMBLY, &flags)?;
        let assembly = lockstep::add_loop_hooks(&lockstep::keep_only_volatile(&assembly), jump);
        // The linker drops what no kernel reaches, so `MARKER` stays only if one needs lockstep.
        // With coverage nothing is dropped, since code that is not reached must keep its counters.
        let flag = (!self.request.profiling.coverage).then_some("-Wl,--gc-sections");
        let library = self.link(LOCKSTEP_ASSEMBLY, &assembly, flag.as_slice())?;
        Ok(has_symbol(&library, lockstep::MARKER).then_some(library))
    }

    /// The library for `--sanitize`. `lockstep` is `Some` if warps must run in lockstep too, and
    /// then says whether they wait at volatile accesses.
    fn sanitized(&self, is_clang: bool, lockstep: Option<bool>) -> Result<Vec<u8>, CompileError> {
        let prefix_map = format!("-fdebug-prefix-map={}=/<hipscen>", self.scratch.root().display());
        let mut flags = lockstep.map(|_| lockstep::flags(is_clang, false)).unwrap_or_default();
        flags.extend((lockstep == Some(true)).then_some("-DHIPSCEN_VOLATILE"));
        flags.extend(sanitize::flags(is_clang).into_iter().chain([&*prefix_map]));
        if is_clang {
            let ir = self.translate(UNIT, SANITIZED_IR, &[&flags, sanitize::TO_LLVM].concat())?;
            self.scratch.write(SANITIZED_IR, sanitize::check_copies(&ir).as_bytes())?;
        }
        let input = if is_clang { SANITIZED_IR } else { UNIT };
        let assembly = self.translate(input, SANITIZED_ASSEMBLY, &flags)?;
        let mut assembly = sanitize::pad_variables(&sanitize::redirect_calls(&assembly));
        if let Some(jump) = lockstep.and(lockstep::JUMP) {
            assembly = lockstep::add_loop_hooks(&assembly, jump);
        }
        self.link(SANITIZED_ASSEMBLY, &assembly, sanitize::LINK_FLAGS)
    }
}

impl Compiler for HostCompiler {
    fn version(&self) -> String {
        self.toolchain.version()
    }

    fn files(&self) -> Vec<PathBuf> {
        self.files.get_or_init(|| self.toolchain.files()).clone()
    }

    fn settings(&self) -> Vec<String> {
        let fixed = vec![FLAGS.join(" "), EXPORTS.to_owned(), format!("{:?}", self.toolchain)];
        [fixed, headers_and_environment(CompilerKind::Cpu, ENVIRONMENT)].concat()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        self.toolchain.folders(&["-v"]).filter(|_| self.toolchain.is_traceable())
    }

    fn compile(&self, request: &Request) -> Outcome {
        let folders = self.toolchain.folders(&["-v"]).unwrap_or_default();
        source::compile(request, Library::System, &folders, |prepared| {
            Job::new(&self.toolchain, prepared)?.image(prepared.mentions("volatile"))
        })
    }
}

/// The C++ that includes the kernel language. Lower-case defines such as `value` are hidden from
/// it, since its headers may use those names. One in capitals, such as `NDEBUG`, stays visible.
fn prelude(request: &Request) -> String {
    let names = request.defines.iter().filter_map(|(name, _)| name.split('(').next());
    let is_word = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let (mut hide, mut restore) = (String::new(), String::new());
    for name in names.filter(is_word).filter(|name| name.contains(char::is_lowercase)) {
        hide += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
        restore += &format!("#pragma pop_macro(\"{name}\")\n");
    }
    format!("{hide}#include <hip/hip_runtime.h>\n{restore}")
}

fn entry_symbol(index: usize) -> String {
    format!("hipscen_entry_{index}")
}

/// Whether any symbol has `part` in its name. True if the library cannot be read.
fn has_symbol(library: &[u8], part: &str) -> bool {
    let is_match = |name: &str| name.contains(part);
    object::File::parse(library)
        .map_or(true, |file| file.symbols().any(|symbol| symbol.name().is_ok_and(is_match)))
}
