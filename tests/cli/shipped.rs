//! The shipped specs and examples, on the CPU device.

use crate::support::{Outcome, Project, repository};

/// The full path of something in the repository.
pub fn shipped(path: &str) -> String {
    repository().join(path).to_str().unwrap().to_owned()
}

fn run_all(arguments: &[&str]) -> Outcome {
    Project::new().run(&[&[&*shipped("specs"), &shipped("examples")], arguments].concat())
}

#[test]
fn all_pass_and_none_is_skipped() {
    run_all(&[]).is("pass");
}

#[test]
fn all_pass_on_three_devices() {
    let outcome = run_all(&["--devices", "3", "--set", "T=u64"]);
    let is_printf = |id: &str| id.ends_with("specs/printf_many");
    let mut cases = outcome.is("pass").cases().iter();
    assert_eq!(cases.find(|case| is_printf(case["id"].as_str().unwrap())).unwrap()["devices"], 3);
}

#[test]
fn one_device_skips_only_what_needs_two() {
    let outcome = run_all(&["--devices", "1", "--set", "T=u64"]);
    for case in outcome.exits(0).cases() {
        let id = case["id"].as_str().unwrap();
        let needs_two = id.contains("specs/peers/") || id.contains("specs/offload/exchange");
        assert_eq!(case["status"], if needs_two { "skip" } else { "pass" }, "{id}");
    }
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
