//! How cases share a machine with several GPUs, on the HIP stand-in.

use std::collections::BTreeSet;

use crate::support::{Outcome, Project, on_stand_in_with, shell, time_out_at};

const FILL: &str = "[buffers]\na = { type = 'u8', len = 'bytes' }\n[[steps]]\nid = 'fill'\nfill = 'a'\nvalue = 1\n";

/// A machine with this many GPUs. `states` are files such as `0.dead`, as in the stand-in's README.
fn machine(gpus: usize, states: &[&str]) -> Project {
    let project = on_stand_in_with(gpus).env_path("STAND_IN_STATES", "");
    states.iter().for_each(|state| _ = project.write(state, ""));
    project
}

/// Cases that each fill a buffer, and then do the `rest`.
fn cases(count: usize, bytes: usize, rest: &str) -> String {
    let numbers = Vec::from_iter(0..count);
    format!(
        "[params]\nbytes = {bytes}\n[matrix]\nn = {numbers:?}\n{FILL}{rest}[[expect]]\nthat = 'a[0] == 1'\n"
    )
}

fn gpus_used(outcome: &Outcome) -> Vec<u64> {
    let all = outcome.cases().iter().flat_map(|case| case["gpus"].as_array().unwrap());
    Vec::from_iter(BTreeSet::from_iter(all.map(|gpu| gpu.as_u64().unwrap())))
}

/// A step that waits until cases have started on `count` different GPUs.
fn wait_for_gpus(count: usize) -> String {
    shell(&format!(
        "cd '${{here}}'; touch on.$HIP_VISIBLE_DEVICES; until [ $(ls on.* | wc -l) = {count} ]; do sleep 0.01; done"
    ))
}

#[test]
fn eight_gpus_all_work_at_once() {
    let project = machine(8, &[]);
    let outcome = project.write("spec.toml", cases(24, 4, &wait_for_gpus(8))).run_on("hip", &[]);
    assert_eq!(gpus_used(outcome.is("pass")), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(outcome.report["runs"][0]["pool"], "hip-gfx942");
}

#[test]
fn no_exclusive_case_shares_a_gpu() {
    // While it runs, a case has a file for each of its GPUs. It fails if it finds the file of an
    // `unwelcome` kind of case for one of them.
    let visit = |kind: &str, unwelcome: &str| {
        shell(&format!(
            "cd '${{here}}'; gpus=$(echo $HIP_VISIBLE_DEVICES | tr , ' '); \
             for g in $gpus; do touch in.$g.{kind}.$$; done; sleep 0.05; \
             for g in $gpus; do ls in.$g.{unwelcome}.* 2>/dev/null | grep -v \\.$$$ && exit 1; rm in.$g.{kind}.$$; done; exit 0"
        ))
    };
    let (shared, alone) = (visit("shared", "alone"), visit("alone", "*"));
    let project = machine(8, &[]);
    for round in ["a", "b"] {
        project.write(&format!("{round}1.toml"), cases(12, 4, &shared));
        project.write(
            &format!("{round}2.toml"),
            cases(3, 4, &format!("{alone}[requires]\ndevices = 3\n")),
        );
        project.write(
            &format!("{round}3.toml"),
            cases(10, 4, &format!("{alone}[[expect]]\nthat = \"seconds('fill') >= 0\"\n")),
        );
        project.write(
            &format!("{round}4.toml"),
            cases(1, 4, &format!("{alone}[[expect]]\nthat = 'devices == 8'\n")),
        );
    }
    assert_eq!(project.run_on("hip", &["--jobs", "16"]).is("pass").cases().len(), 52);
}

#[test]
fn a_run_uses_only_the_gpus_that_its_environment_gives() {
    let project = machine(8, &[]).env("HIP_VISIBLE_DEVICES", "6,2");
    project.write("spec.toml", cases(4, 4, &wait_for_gpus(2))).run_on("hip", &[]).is("pass");
    assert!(project.path("on.6").exists() && project.path("on.2").exists());

    let project = machine(4, &["0.dead", "2.dead"]).env("SLURM_JOB_GPUS", "1,3");
    project.write("spec.toml", cases(6, 4, ""));
    let mut command = project.command(&["run", "--backend=hip"]);
    let output = command
        .env_remove("HIP_VISIBLE_DEVICES")
        .env_remove("ROCR_VISIBLE_DEVICES")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        printed.contains(": 2 x ") && printed.contains("6 passed") && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn a_case_goes_to_a_gpu_with_enough_free_memory() {
    let project = machine(3, &["0.full", "2.full"]);
    let outcome = project.write("spec.toml", cases(6, 20 << 20, "")).run_on("hip", &[]);
    assert_eq!(gpus_used(outcome.is("pass")), [1]);
    project
        .write("1.full", "")
        .run_on("hip", &[])
        .is("fail")
        .says("device::error", "hipErrorOutOfMemory");
}

#[test]
fn a_gpu_that_stops_answering_is_taken_out() {
    for state in ["0.dead", "0.stuck"] {
        let project = machine(3, &[state]);
        project.write("spec.toml", cases(9, 4, ""));
        // Only a case on the stuck GPU may use up its time, and that case is then moved.
        let none_timed_out = |outcome: &Outcome| !outcome.statuses().contains(&"timeout");
        let run = |limit: &str| project.run_on("hip", &["--timeout", limit, "--jobs", "1"]);
        let outcome = time_out_at(5, none_timed_out, run);
        outcome.is("pass").says("run::moved", "GPU 0").prints("GPU 0 (");
        assert_eq!(gpus_used(&outcome), [1]);
        assert_eq!(outcome.report["diagnostics"][0]["code"], "hipscen::run::gpu_lost");
    }
}

#[test]
fn with_no_gpu_left_or_too_few_the_run_does_not_pass() {
    let project = machine(2, &["0.dead"]);
    project
        .write("a.toml", cases(1, 4, ""))
        .write("b.toml", cases(2, 4, "[requires]\ndevices = 2\n"));
    assert_eq!(
        project.run_on("hip", &["--jobs", "1"]).exits(1).statuses(),
        ["pass", "cancelled", "cancelled"]
    );
    let outcome = project.write("1.dead", "").run_on("hip", &["--jobs", "1"]);
    assert_eq!(outcome.exits(3).statuses(), ["fail", "cancelled", "cancelled"]);
}
