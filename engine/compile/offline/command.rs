//! Builds the command lines with which hipcc, nvcc and clang compile a module's device code.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use super::locate::{Driver, Installation};
use crate::module::{CompileError, Request, Scratch};
use crate::source::standard_option;
use crate::target::{Target, Vendor};

/// The file to compile. It is alone in its folder, since `#include "..."` looks there first.
pub const UNIT: &str = "unit/module.cu";
/// nvcc's `--keep` gives the PTX this name, so every compiler's assembly is given it.
pub const ASSEMBLY: &str = "module.ptx";
pub const CODE: &str = "module.code";
pub const IR: &str = "module.ll";
pub const DEPFILE: &str = "module.d";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// A code object or cubin.
    Code,
    Assembly,
    /// LLVM's IR, as clang's front end makes it.
    Ir,
}

/// The command that compiles [`UNIT`]. The request's options come last, and so override ours.
pub fn command(
    installation: &Installation,
    request: &Request,
    scratch: &Scratch,
    output: Output,
) -> Result<Command, CompileError> {
    let mut command = installation.toolchain.command();
    command.current_dir(request.source.folder());
    match installation.driver {
        Driver::Nvcc => nvcc(&mut command, request, scratch, output),
        Driver::Clang | Driver::Hipcc => {
            clang(&mut command, installation, &request.target, output);
            // clang's driver ignores -MD with no host code, so its front end lists the headers.
            let depfile = scratch.file(DEPFILE);
            let words = ["-sys-header-deps", "-MT", "module", "-dependency-file"].map(OsStr::new);
            for word in words.into_iter().chain([depfile.as_os_str()]) {
                command.arg("-Xclang").arg(word);
            }
        }
    }
    command.args(standard_option(request).is_none().then_some("-std=c++17"));
    let own = [scratch.file("include"), request.source.folder().to_owned()];
    command.args(own.iter().chain(&request.include_dirs).map(|folder| joined("-I", folder)));
    let name = match output {
        Output::Code => CODE,
        Output::Assembly => ASSEMBLY,
        Output::Ir => IR,
    };
    command.arg(scratch.file(UNIT)).arg("-o").arg(scratch.file(name)).args(&request.options);

    if installation.driver != Driver::Clang
        && let Some(word) = command.get_args().find(|word| !is_shell_safe(word))
    {
        return Err(CompileError::Broken(format!(
            "{} hands its arguments to a shell, so it cannot be given `{}`",
            installation.toolchain.program.display(),
            word.display()
        )));
    }
    Ok(command)
}

/// clang's command from [`IR`] to PTX. The IR carries what the request's options asked for.
pub fn ir_to_ptx(installation: &Installation, target: &Target, scratch: &Scratch) -> Command {
    let mut command = installation.toolchain.command();
    command.args(["--target=nvptx64-nvidia-cuda", "-S", "-O3", "-w", "-fno-crash-diagnostics"]);
    command.arg(format!("-march={}", target.as_cubin()));
    command.arg(format!("--cuda-feature=+ptx{}", ptx_version(target)));
    command.arg(scratch.file(IR)).arg("-o").arg(scratch.file(ASSEMBLY));
    command
}

fn nvcc(command: &mut Command, request: &Request, scratch: &Scratch, output: Output) {
    command.arg(format!("--gpu-architecture={}", request.target));
    match output {
        Output::Code => command.args(["--cubin", "--keep", "--keep-dir"]).arg(scratch.root()),
        Output::Assembly | Output::Ir => command.arg("--ptx"),
    };
    // HIP lets kernels call `constexpr` functions that are not `__device__`.
    command.args(["--expt-relaxed-constexpr", "-MD", "-MT", "module", "-MF"]);
    command.arg(scratch.file(DEPFILE));
}

fn clang(command: &mut Command, installation: &Installation, target: &Target, output: Output) {
    let is_clang = installation.driver == Driver::Clang;
    command.args(["--cuda-device-only", "-O3", "-fno-color-diagnostics", "-fno-crash-diagnostics"]);
    command.arg(format!("--offload-arch={}", target.as_cubin()));
    command.arg(if output == Output::Code { "-c" } else { "-S" });
    if output == Output::Ir {
        command.args(["-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
    }
    match installation.vendor {
        Vendor::Amd => {
            command.args(["-x", "hip", "--no-gpu-bundle-output"]);
            command.args(target.code_object_flag());
        }
        Vendor::Nvidia => {
            command.args(["-x", "cuda", "-Wno-unknown-cuda-version"]);
            command.arg(format!("--cuda-feature=+ptx{}", ptx_version(target)));
        }
    }
    command.args(installation.is_bare().then_some("-nogpuinc"));
    let hip_root = installation.hip_root.as_ref().filter(|_| is_clang);
    command.args(hip_root.map(|root| joined("--rocm-path=", root)));
    match &installation.device_libraries {
        Some(folder) => command.arg(joined("--rocm-device-lib-path=", folder)),
        None => command.args(is_clang.then_some("-nogpulib")),
    };
}

/// The PTX version to ask for, since clang's default has no warp functions. A GPU driver refuses
/// PTX that is newer than itself, so this is an early version that has the target.
fn ptx_version(target: &Target) -> u32 {
    match target.architecture().map(|it| it.number) {
        Some(..=80) => 70,
        Some(81..=90) => 80,
        Some(100..=109 | 120..=121) => 88,
        _ => 90,
    }
}

fn joined(option: &str, path: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), path.as_os_str()])
}

/// Whether `word` survives the shell that hipcc and nvcc pass arguments to. They do quote spaces.
fn is_shell_safe(word: &OsStr) -> bool {
    !word.to_string_lossy().contains(|c: char| c.is_control() || "$`\"'\\;&|<>()".contains(c))
}
