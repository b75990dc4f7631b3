//! Runs the C++ compiler on a request, and reads what it makes.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use object::{Object, ObjectSymbol};

use super::toolchain::{NoToolchain, Toolchain};
use super::{lean, lockstep, sanitize};
use crate::binary::elf;
use crate::compile::profile;
use crate::include::numbers;
use crate::module::{CompileError, Compiler, Image, Kernel, Request, Scratch, signature};
use crate::source;
use crate::source::{Library, Prepared};

/// Both g++ and clang take all of these. A request's options come later, and so override them.
const FLAGS: &[&str] = &[
    "-std=c++17",
    "-O2",
    "-ftree-vectorize",
    // It would keep `threadIdx` in memory, and the loop over threads from being vectorised.
    "-fno-tree-slp-vectorize",
    "-shared",
    "-fPIC",
    "-pipe",
    "-fvisibility=hidden",
    "-fdiagnostics-color=never",
    // As in device code.
    "-fno-exceptions",
    "-fno-math-errno",
    "-fsigned-char",
    // Kernels pun types freely.
    "-fno-strict-aliasing",
    // Results then depend on neither the compiler nor the processor.
    "-ffp-contract=off",
    // A kernel that faults, hangs or overflows its stack must do so here too.
    "-fno-delete-null-pointer-checks",
    "-fno-finite-loops",
    "-fstack-clash-protection",
    // Either would turn `printf` into a call to the C library.
    "-fno-builtin-printf",
    "-U_FORTIFY_SOURCE",
    // Kernels have a heap of their own, which can run out.
    "-fno-builtin-malloc",
    "-fno-builtin-free",
    "-fcheck-new",
    "-Wl,--wrap=malloc,--wrap=free,--wrap=_Znwm,--wrap=_Znam",
    "-Wl,--wrap=_ZnwmRKSt9nothrow_t,--wrap=_ZnamRKSt9nothrow_t",
    "-Wl,--wrap=_ZdlPv,--wrap=_ZdaPv,--wrap=_ZdlPvm,--wrap=_ZdaPvm",
    // Something undefined is an error now, not at load.
    "-Wl,-z,defs",
    "-Wl,--as-needed",
];

/// The variables that change what g++ or clang reads or runs.
const ENVIRONMENT: &[&str] = &[
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "CCC_OVERRIDE_OPTIONS",
];

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

/// Each file's path in the folder, and its text.
const BUILT_IN: &[(&str, &str)] = embedded![
    "exports.map",
    "include/cooperative_groups.h",
    "include/cooperative_groups/memcpy_async.h",
    "include/cooperative_groups/reduce.h",
    "include/cooperative_groups/scan.h",
    "include/hip/hip_cooperative_groups.h",
    "include/hip/hip_math_constants.h",
    "include/hip/hip_runtime.h",
    "include/hipscen/abi.h",
    "include/hipscen/atomics.h",
    "include/hipscen/cub.h",
    "include/hipscen/cub/block.h",
    "include/hipscen/cub/operators.h",
    "include/hipscen/cub/warp.h",
    "include/hipscen/fast.h",
    "include/hipscen/groups.h",
    "include/hipscen/heap.h",
    "include/hipscen/intrinsics.h",
    "include/hipscen/language.h",
    "include/hipscen/lockstep.h",
    "include/hipscen/maths.h",
    "include/hipscen/ordering.h",
    "include/hipscen/output.h",
    "include/hipscen/portable/conversions.h",
    "include/hipscen/portable/from_cuda.h",
    "include/hipscen/portable/from_hip.h",
    "include/hipscen/portable/integers.h",
    "include/hipscen/portable/numbers.h",
    "include/hipscen/portable/ordered.h",
    "include/hipscen/portable/packed.h",
    "include/hipscen/portable/rounding.h",
    "include/hipscen/relay.h",
    "include/hipscen/special.h",
    "include/hipscen/sanitizer.h",
    "include/hipscen/threads.h",
    "include/hipscen/thrust.h",
    "include/hipscen/tiles.h",
    "include/hipscen/warps.h",
    "include/math_constants.h",
];

fn built_in<'a>() -> impl Iterator<Item = (&'a str, &'a str)> {
    let files = [BUILT_IN, &numbers::headers(None)].concat();
    files.into_iter()
}

/// Alone in its folder, which `#include "..."` searches before the user's.
const UNIT: &str = "unit/hipscen_module.cpp";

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

    fn command(&self, request: &Request, scratch: &Scratch, input: &str, output: &str) -> Command {
        let mut command = self.toolchain.command();
        let folder = request.source.folder();
        command.current_dir(folder).args(FLAGS);
        command.arg("-iquote").arg(folder).arg("-I").arg(scratch.file("include"));
        command.arg("-include").arg(scratch.file(PRELUDE));
        command.args(request.target.warp_size().map(|size| format!("-DHIPSCEN_WARP_SIZE={size}")));
        command.args(lean::suffices(request).then_some(lean::FLAG));
        let is_cuda = request.source.dialect().has_cuda_vectors();
        command.args(is_cuda.then(|| format!("-D{}", numbers::CUDA_VECTORS)));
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

    fn attempt(&self, prepared: &Prepared) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let request = &prepared.request;
        let unit = signature::translation_unit(request, |index, address| {
            format!("HIPSCEN_ENTRY({}, {address})", entry_symbol(index))
        })?;
        let unit = profile::system_marker(request).to_owned() + &prepared.preamble + &unit;
        let scratch = Scratch::with(built_in().chain([(UNIT, unit.as_str())]))?;
        scratch.write(PRELUDE, prelude(request).as_bytes())?;
        let messages = scratch.run(&mut self.command(request, &scratch, UNIT, LIBRARY), &[1])?;
        let bytes = scratch.read(LIBRARY)?;
        let assembly = request.assembly.then(|| {
            let mut command = self.command(request, &scratch, UNIT, ASSEMBLY);
            (scratch.run(
                command.args(["-S", "-DHIPSCEN_ASSEMBLY", "-Wno-unused-command-line-argument"]),
                &[],
            ))
            .and_then(|_| scratch.read_text(ASSEMBLY))
        });
        let headers = scratch.headers(DEPFILE, request.source.folder())?;
        let watches_volatile =
            prepared.mentions("volatile") && lockstep::mentions_volatile(request, &headers);
        let in_lockstep = self.in_lockstep(request, &scratch, &bytes, watches_volatile)?;
        let sanitized = request.sanitize.then(|| {
            let lockstep = in_lockstep.is_some().then_some(watches_volatile);
            self.sanitized(request, &scratch, lockstep::is_by_clang(&bytes), lockstep)
        });
        let image = Image {
            kernels: kernels(request, &bytes)?,
            variables: signature::variables_in_elf(request, &bytes)?,
            has_writable_variables: elf::has_writable_variables(&bytes),
            prints: prints(&bytes),
            bytes: sanitized.transpose()?.or(in_lockstep).unwrap_or(bytes),
            messages,
            assembly: assembly.transpose()?,
            counters: None,
        };
        Ok((image, headers))
    }

    /// The library to load in place of the `optimised` one, if a kernel of the request needs it.
    fn in_lockstep(
        &self,
        request: &Request,
        scratch: &Scratch,
        optimised: &[u8],
        watches_volatile: bool,
    ) -> Result<Option<Vec<u8>>, CompileError> {
        let is_suspect = watches_volatile || has_symbol(optimised, lockstep::MARKER);
        if request.kernels.is_empty() || !is_suspect {
            return Ok(None);
        }
        let jump = lockstep::JUMP.ok_or_else(|| {
            CompileError::Broken("warps run in lockstep only on x86-64 and AArch64".to_owned())
        })?;
        let quiet = ["-w", "-Wno-unused-command-line-argument"];
        let mut compile = self.command(request, scratch, UNIT, LOCKSTEP_ASSEMBLY);
        compile.args(lockstep::flags(lockstep::is_by_clang(optimised), watches_volatile));
        scratch.run(compile.args(quiet).arg("-S"), &[1])?;
        let assembly = String::from_utf8_lossy(&scratch.read(LOCKSTEP_ASSEMBLY)?).into_owned();
        let assembly = lockstep::mark_loops(&lockstep::keep_only_volatile(&assembly), jump);
        scratch.write(LOCKSTEP_ASSEMBLY, assembly.as_bytes())?;
        let mut link = self.command(request, scratch, LOCKSTEP_ASSEMBLY, LIBRARY);
        // What is left is what the kernels can reach. But what they cannot needs its counters too.
        link.args((!request.profiling.coverage).then_some("-Wl,--gc-sections"));
        scratch.run(link.args(quiet), &[1])?;
        let library = scratch.read(LIBRARY)?;
        Ok(has_symbol(&library, lockstep::MARKER).then_some(library))
    }

    /// `lockstep` is there if the kernels need that, and says whether it must watch `volatile`.
    fn sanitized(
        &self,
        request: &Request,
        scratch: &Scratch,
        is_clang: bool,
        lockstep: Option<bool>,
    ) -> Result<Vec<u8>, CompileError> {
        let quiet = ["-w", "-Wno-unused-command-line-argument"];
        let compile = |input, output, last: &[&str]| {
            let mut command = self.command(request, scratch, input, output);
            command.args(lockstep.iter().flat_map(|_| lockstep::flags(is_clang, false)));
            command.args((lockstep == Some(true)).then_some("-DHIPSCEN_VOLATILE"));
            command.args(sanitize::flags(is_clang, scratch.root())).args(quiet).args(last);
            scratch.run(command.arg("-S"), &[1])?;
            Ok(String::from_utf8_lossy(&scratch.read(output)?).into_owned())
        };
        if is_clang {
            let module = compile(UNIT, SANITIZED_IR, &sanitize::TO_LLVM)?;
            scratch.write(SANITIZED_IR, sanitize::check_copies(&module).as_bytes())?;
        }
        let assembly =
            compile(if is_clang { SANITIZED_IR } else { UNIT }, SANITIZED_ASSEMBLY, &[])?;
        let mut assembly = sanitize::pad_variables(&sanitize::redirect_calls(&assembly));
        if let Some(jump) = lockstep.and(lockstep::JUMP) {
            assembly = lockstep::mark_loops(&assembly, jump);
        }
        scratch.write(SANITIZED_ASSEMBLY, assembly.as_bytes())?;
        let mut link = self.command(request, scratch, SANITIZED_ASSEMBLY, LIBRARY);
        scratch.run(link.args(sanitize::LINK_FLAGS).args(quiet), &[1])?;
        scratch.read(LIBRARY)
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
        let fixed = FLAGS.iter().copied().chain(built_in().map(|(_, text)| text));
        let variables = ENVIRONMENT.iter().map(|name| format!("{name}={:?}", env::var_os(name)));
        let command = format!("{:?}", self.toolchain);
        fixed.map(str::to_owned).chain(variables).chain([command]).collect()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        self.toolchain.folders(&["-v"]).filter(|_| self.toolchain.is_traceable())
    }

    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let folders = self.toolchain.folders(&["-v"]).unwrap_or_default();
        source::compile(request, Library::System, &folders, |prepared| self.attempt(prepared))
    }
}

/// Includes the kernel language, out of the reach of a define such as `value`, which it may use as a
/// name. One in capitals, such as `NDEBUG`, may be meant for it.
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

fn kernels(request: &Request, library: &[u8]) -> Result<Vec<Kernel>, CompileError> {
    let probes = signature::find(library, request.kernels.len())?;
    (request.kernels.iter().zip(probes).enumerate())
        .map(|(index, (name, probe))| {
            let parameters = signature::parameters(&probe)?;
            Ok(Kernel::new(name.clone(), entry_symbol(index), parameters))
        })
        .collect()
}

/// Our `printf` is emitted only if it is called, and its variable arguments keep it out of line.
fn prints(library: &[u8]) -> bool {
    has_symbol(library, "printf")
}

/// Whether one has `part` in its name. If in doubt, one has.
fn has_symbol(library: &[u8], part: &str) -> bool {
    let is_match = |name: &str| name.contains(part);
    object::File::parse(library)
        .map_or(true, |file| file.symbols().any(|symbol| symbol.name().is_ok_and(is_match)))
}
