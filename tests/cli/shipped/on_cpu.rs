//! The shipped specs and examples, on the CPU device.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::support::{Outcome, Project, repository};

/// The full path of something in the repository.
pub fn shipped(path: &str) -> String {
    repository().join(path).to_str().unwrap().to_owned()
}

/// The folders in `specs` whose verdicts depend on there being a clang. Ignored tests run them.
const FOR_CLANG: [&str; 2] = ["pgo", "profile"];

/// The folders whose kernels use warp functions or groups, which the stand-in for HIP lacks.
const FOR_WARPS: [&str; 2] = ["groups", "warps"];

/// Runs all the other specs. The stand-in for HIP has few of the built-ins, which use one device
/// and have types of their own.
pub fn run_specs(project: &Project, backend: &str, arguments: &[&str]) -> Outcome {
    let entries = repository().join("specs").read_dir().unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name());
    let is_left_out = |name: &OsString| {
        let is_narrowed = backend == "hip" || arguments.contains(&"T=u64");
        let is_among = |folders: &[&str]| folders.iter().any(|other| name == other);
        is_among(&FOR_CLANG)
            || is_narrowed && name == "builtins"
            || backend == "hip" && is_among(&FOR_WARPS)
    };
    let mut paths: Vec<_> = (folders.filter(|name| !is_left_out(name)))
        .map(|name| shipped(&format!("specs/{}", name.display())))
        .chain([shipped("specs/*.toml")])
        .collect();
    paths.sort();
    let paths = paths.iter().map(String::as_str);
    project.run_on(backend, &Vec::from_iter(paths.chain(arguments.iter().copied())))
}

fn run_all(arguments: &[&str]) -> Outcome {
    run_specs(&Project::new(), "cpu", &[&[&*shipped("examples/*.toml")], arguments].concat())
}

/// The specs and cases that need a GPU's runtime, by their paths in `specs`.
const FOR_GPUS: [&str; 10] = [
    "device_query",
    "memory/coherent:coherent=false",
    "runtime/raw_calls",
    "square_generic_target",
    "square_generic_target_program",
    "timing/bandwidth",
    "timing/overlap",
    "toolchain/assembly",
    "toolchain/binary",
    "toolchain/no_binary",
];

/// Each case that is named, or whose spec is, is skipped, and every other case passes.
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

#[test]
fn all_pass_but_those_for_gpus() {
    skips_only(&run_all(&[]), &FOR_GPUS);
}

#[test]
fn all_pass_as_graphs() {
    skips_only(&run_all(&["--mode", "graph"]), &FOR_GPUS);
}

#[test]
fn all_pass_on_three_devices() {
    let outcome = run_all(&["--devices", "3", "--set", "T=u64"]);
    let is_printf = |id: &str| id.ends_with("specs/printf_many");
    skips_only(&outcome, &[FOR_GPUS.as_slice(), &["peers/all_reduce"]].concat());
    let mut cases = outcome.cases().iter();
    assert_eq!(cases.find(|case| is_printf(case["id"].as_str().unwrap())).unwrap()["devices"], 3);
}

#[test]
fn one_device_skips_only_what_needs_two() {
    let outcome = run_all(&["--devices", "1", "--set", "T=u64"]);
    let needs_two = [
        "offload/exchange",
        "peers/all_reduce",
        "peers/direct_access",
        "peers/handshake",
        "peers/ring",
    ];
    skips_only(&outcome, &[FOR_GPUS.as_slice(), &needs_two].concat());
}

#[test]
fn the_handshake_fails_when_its_kernels_run_in_turn() {
    let spec = std::fs::read_to_string(shipped("specs/peers/handshake.toml")).unwrap();
    // As the rounds of a loop, and not the copies of one step, the launches are ordered.
    let in_turn = "\nfor = { d = \"0..devices\" }\ndevice = \"d\"\n";
    let spec = spec.replace("\ndevice = \"each\"\n", in_turn).replace("../..", &shipped(""));
    let outcome = Project::with_spec(&spec).run(&["--set", "patience_ms=20"]);
    outcome.is("fail").says("expect::mismatch", "met");
}
