//! The shipped specs and examples, on the CPU device.

use crate::support::{Outcome, Project, in_repository, run_specs, skips_only};

fn run_all(arguments: &[&str]) -> Outcome {
    run_specs(&Project::new(), "cpu", &[&[&*in_repository("examples/*.toml")], arguments].concat())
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

#[test]
fn every_spec_passes_but_those_for_gpus() {
    skips_only(&run_all(&[]), &FOR_GPUS);
}

#[test]
fn every_spec_passes_as_a_graph() {
    skips_only(&run_all(&["--mode", "graph"]), &FOR_GPUS);
}

#[test]
fn every_spec_passes_on_three_devices() {
    let outcome = run_all(&["--devices", "3", "--set", "T=u64"]);
    let is_printf = |id: &str| id.ends_with("specs/printf_many");
    skips_only(&outcome, &[FOR_GPUS.as_slice(), &["peers/all_reduce"]].concat());
    let mut cases = outcome.cases().iter();
    assert_eq!(cases.find(|case| is_printf(case["id"].as_str().unwrap())).unwrap()["devices"], 3);
}

#[test]
fn one_device_skips_only_the_specs_that_need_two() {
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
    let spec = std::fs::read_to_string(in_repository("specs/peers/handshake.toml")).unwrap();
    // As the rounds of a loop, and not the copies of one step, the launches are ordered.
    let in_turn = "\nfor = { d = \"0..devices\" }\ndevice = \"d\"\n";
    let spec = spec.replace("\ndevice = \"each\"\n", in_turn).replace("../..", &in_repository(""));
    let outcome = Project::with_spec(&spec).run(&["--set", "patience_ms=20"]);
    outcome.is("fail").says("expect::mismatch", "met");
}
