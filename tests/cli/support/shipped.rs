//! Runs the specs that this repository ships.

use std::collections::BTreeSet;
use std::ffi::OsString;

use super::{Outcome, Project, in_repository, repository};

/// The folders in `specs` whose verdicts depend on there being a clang. Ignored tests run them.
const FOR_CLANG: [&str; 2] = ["pgo", "profile"];

/// The folders whose kernels use warp functions or groups, which the stand-in for HIP lacks.
const FOR_WARPS: [&str; 2] = ["groups", "warps"];

/// Lets kernels wait minutes for each other, since a busy machine may start one of them late.
pub const PATIENT_KERNELS: &str = "--set=patience_ms=400000";

/// Runs the shipped specs, but for the folders that this backend or these arguments cannot run.
///
/// The stand-in for HIP lacks most of `builtins`, and those specs have no `T` of `u64` to pin.
/// `timing` needs a GPU's runtime, and on the stand-in it needs settings of its own.
pub fn run_specs(project: &Project, backend: &str, arguments: &[&str]) -> Outcome {
    let entries = repository().join("specs").read_dir().unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name());
    let is_left_out = |name: &OsString| {
        let lacks_builtins = backend == "hip" || arguments.contains(&"T=u64");
        let is_among = |folders: &[&str]| folders.iter().any(|other| name == other);
        is_among(&FOR_CLANG)
            || lacks_builtins && name == "builtins"
            || backend == "hip" && (is_among(&FOR_WARPS) || name == "timing")
    };
    let mut paths: Vec<_> = (folders.filter(|name| !is_left_out(name)))
        .map(|name| in_repository(&format!("specs/{}", name.display())))
        .chain([in_repository("specs/*.toml")])
        .collect();
    paths.sort();
    let paths = paths.iter().map(String::as_str);
    project.run_on(
        backend,
        &Vec::from_iter(paths.chain([PATIENT_KERNELS]).chain(arguments.iter().copied())),
    )
}

/// Asserts that the named specs or cases are skipped, and that every other case passes.
#[track_caller]
pub fn skips_only(outcome: &Outcome, specs: &[&str]) {
    let mut skipped = BTreeSet::new();
    for case in outcome.exits(0).cases() {
        let id = case["id"].as_str().unwrap();
        let path = id.split(':').next().unwrap();
        let is_named =
            |name: &&&str| [path, id].iter().any(|own| own.ends_with(&format!("specs/{name}")));
        let spec = specs.iter().find(is_named);
        assert_eq!(case["status"], if spec.is_some() { "skip" } else { "pass" }, "{id}");
        skipped.extend(spec);
    }
    assert_eq!(skipped, BTreeSet::from_iter(specs));
}
