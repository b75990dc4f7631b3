//! The shipped specs' exported programs, under the GPUs' own compilers.

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::support::{Outcome, Project, build_flags, repository};

/// Specs whose programs, between them, use every support file that calls the runtime.
const SAMPLE: [&str; 4] =
    ["errors/assert", "memory/managed", "peers/direct_access", "events/elapsed"];
/// The export is planned for the CPU device, where this spec uses a module that no GPU compiles.
const NOT_FOR_GPUS: &str = "builtins/neighbours";

/// The first case of each spec: the spec's name, and the case's id.
fn first_cases() -> Vec<(String, String)> {
    let listed = Outcome::of(Project::new().command(&["list", "specs"]).current_dir(repository()));
    let case = |id: &str| (id["specs/".len()..].split(':').next().unwrap().to_owned(), id.into());
    let mut cases = Vec::from_iter(listed.exits(0).stdout.lines().map(case));
    cases.dedup_by(|one, other| one.0 == other.0);
    cases
}

/// Exports the case to `file` and compiles that. False if the case is refused or skipped.
fn compiles((name, id): &(String, String), file: &str, mut compiler: Command) -> bool {
    let project = Project::new();
    let (source, spec) = (project.path(file), format!("specs/{name}.toml"));
    let mut export = project.command(&["export", &spec, "--filter", &globset::escape(id), "-o"]);
    let exported = Outcome::of(export.arg(&source).current_dir(repository()));
    if ["hipscen::plan::export\n", "hipscen::skip::"].iter().any(|it| exported.stderr.contains(it))
    {
        return false;
    }
    exported.exits(0);
    let flags = build_flags(&source).into_iter().filter(|flag| flag != "-arch=native");
    compiler.args(flags).arg(source).args(["-c", "-o"]).arg(project.path("case.o"));
    let compiled = Outcome::of(&mut compiler);
    assert_eq!(compiled.exit, Some(0), "{id}: {}", compiled.stderr);
    true
}

fn folder(variable: &str, usual: impl AsRef<Path>) -> PathBuf {
    std::env::var_os(variable).map_or(usual.as_ref().to_owned(), PathBuf::from)
}

#[test]
#[ignore = "needs clang-22, ROCm, and HIP's headers there or under HIP_HEADERS"]
fn every_exported_spec_compiles_for_gfx942() {
    let root = folder("ROCM_PATH", "/opt/rocm");
    let headers = folder("HIP_HEADERS", &root);
    let libraries = ["lib/amdgcn/bitcode", "amdgcn/bitcode"].map(|it| root.join(it));
    let libraries = libraries.into_iter().find(|folder| folder.is_dir()).unwrap();
    let compiled = |case: &&(String, String)| {
        let mut clang = Command::new("clang++-22");
        clang.args(["-x", "hip", "--offload-arch=gfx942", "-O0"]);
        clang.arg(format!("--rocm-device-lib-path={}", libraries.display()));
        clang.arg(format!("--hip-path={}", headers.display()));
        // HIP 6's headers read a macro that clang no longer has.
        clang.arg("-isystem").arg(headers.join("include")).arg("-D__AMDGCN_WAVEFRONT_SIZE=64");
        // Compiling for the device alone still checks the host code, and takes half the time.
        clang.args((!SAMPLE.contains(&&*case.0)).then_some("--offload-device-only"));
        case.0 != NOT_FOR_GPUS && compiles(case, "case.hip", clang)
    };
    let count = first_cases().par_iter().filter(compiled).count();
    assert!(count >= 69, "only {count} export");
}

#[test]
#[ignore = "needs nvcc"]
fn a_sample_of_exported_specs_compiles_for_sm_90() {
    let compiled = |case: &&(String, String)| {
        let mut nvcc = Command::new(folder("CUDA_HOME", "/usr/local/cuda").join("bin/nvcc"));
        nvcc.arg("-arch=sm_90");
        SAMPLE.contains(&&*case.0) && compiles(case, "case.cu", nvcc)
    };
    assert_eq!(first_cases().iter().filter(compiled).count(), SAMPLE.len());
}
