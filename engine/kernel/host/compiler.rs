//! Runs the C++ compiler on a request, and reads what it makes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};
use std::{env, fs, io};

use object::{Object, ObjectSymbol};
use regex::Regex;

use super::depfile;
use super::scratch::{BUILT_IN, Scratch, UNIT};
use super::toolchain::{NoToolchain, Toolchain};
use crate::kernel::{CompileError, Compiler, Image, Kernel, Request, Source, elf, signature};

/// Both g++ and clang take all of these. A request's options come later, and so override them.
const FLAGS: &[&str] = &[
    "-std=c++17",
    "-O2",
    "-ftree-vectorize",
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
        Ok(Self { toolchain: Toolchain::find(|name| env::var_os(name))?, files: OnceLock::new() })
    }

    fn command(&self, request: &Request, scratch: &Scratch) -> Command {
        let mut command = self.toolchain.command();
        let folder = folder(&request.source);
        command.current_dir(folder).env("TMPDIR", scratch.root()).args(FLAGS);
        command.arg("-iquote").arg(folder).arg("-I").arg(scratch.file("include"));
        command.arg("-include").arg(scratch.file("include/hip/hip_runtime.h"));
        for folder in &request.include_dirs {
            command.arg("-I").arg(folder);
        }
        command.args(request.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.args(["-MD", "-MT", "module", "-MF"]).arg(scratch.file(DEPFILE));
        command.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(scratch.file("exports.map"));
        command.arg(scratch.file(UNIT)).arg("-o").arg(scratch.file(LIBRARY));
        command.args(&request.options);
        command
    }

    fn broken(&self, what: impl std::fmt::Display) -> CompileError {
        CompileError::Broken(format!("{} {what}", self.toolchain.program.display()))
    }
}

impl Compiler for HostCompiler {
    fn files(&self) -> Vec<PathBuf> {
        self.files.get_or_init(|| self.toolchain.files()).clone()
    }

    fn settings(&self) -> Vec<String> {
        let fixed = FLAGS.iter().chain(BUILT_IN.iter().map(|(_, text)| text));
        let variables = ENVIRONMENT.iter().map(|name| format!("{name}={:?}", env::var_os(name)));
        let command = format!("{:?}", self.toolchain);
        fixed.map(|&text| text.to_owned()).chain(variables).chain([command]).collect()
    }

    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let unit = signature::translation_unit(request, |index, address| {
            format!("HIPSCEN_ENTRY({}, {address})", entry_symbol(index))
        })?;
        let scratch = Scratch::with_unit(&unit).map_err(|error| {
            CompileError::Broken(format!("cannot write the compiler's temporary files: {error}"))
        })?;
        let output = (self.command(request, &scratch).output())
            .map_err(|error| self.broken(format_args!("cannot be run: {error}")))?;
        let messages = scratch.anonymize(&String::from_utf8_lossy(&output.stderr));
        match output.status.code() {
            Some(0) => {}
            Some(1) if !blames_the_machine(&messages) => {
                return Err(rejection(&request.source, messages));
            }
            _ => return Err(self.broken(format_args!("failed ({})\n{messages}", output.status))),
        }

        let unread = |error: io::Error| self.broken(format_args!("made no library: {error}"));
        let bytes = fs::read(scratch.file(LIBRARY)).map_err(unread)?;
        let headers = depfile::prerequisites(&fs::read(scratch.file(DEPFILE)).map_err(unread)?)
            .into_iter()
            .map(|header| folder(&request.source).join(header))
            .filter(|header| !header.starts_with(scratch.root()))
            .collect();
        let image = Image {
            kernels: kernels(request, &bytes)?,
            has_writable_variables: elf::has_writable_variables(&bytes),
            prints: prints(&bytes),
            bytes,
            messages,
            assembly: None,
        };
        Ok((image, headers))
    }
}

/// Where quoted includes and the relative paths in options start from.
fn folder(source: &Source) -> &Path {
    source.path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("/"))
}

fn entry_symbol(index: usize) -> String {
    format!("hipscen_entry_{index}")
}

fn kernels(request: &Request, library: &[u8]) -> Result<Vec<Kernel>, CompileError> {
    let probes = signature::find(library, request.kernels.len())?;
    (request.kernels.iter().zip(probes).enumerate())
        .map(|(index, (name, probe))| {
            let parameters = signature::parameters(&probe)?;
            Ok(Kernel { name: name.clone(), symbol: entry_symbol(index), parameters })
        })
        .collect()
}

/// Our `printf` is emitted only if it is called, and its variable arguments keep it out of line.
fn prints(library: &[u8]) -> bool {
    let is_printf = |name: &str| name.contains("printf");
    object::File::parse(library)
        .map_or(true, |file| file.symbols().any(|symbol| symbol.name().is_ok_and(is_printf)))
}

/// Whether a failure with the ordinary exit status is no verdict on the source.
fn blames_the_machine(messages: &str) -> bool {
    const SIGNS: [&str; 4] = [
        "No space left on device",
        "signal terminated program",
        "failed due to signal",
        "cannot execute",
    ];
    // Indented lines quote the source.
    let mut lines = messages.lines().filter(|line| !line.starts_with(' '));
    lines.any(|line| SIGNS.iter().any(|sign| line.contains(sign)))
}

/// Dynamic shared memory fails as an undefined symbol, which gives neither the line nor the cause.
fn rejection(source: &Source, messages: String) -> CompileError {
    static DYNAMIC_SHARED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[^/]*(\bextern\b[^;]*\b__shared__|\b__shared__\s+extern)\b")
            .expect("the pattern is valid")
    });
    let declaration = source.text.lines().position(|line| DYNAMIC_SHARED.is_match(line));
    match declaration.filter(|_| messages.contains("undefined ")) {
        Some(index) => CompileError::Rejected {
            messages: format!(
                "{}:{}: error: the CPU device does not support dynamic shared memory\n{messages}",
                source.path.display(),
                source.first_line + index,
            ),
        },
        None => signature::rejection(messages),
    }
}
