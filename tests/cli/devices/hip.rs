//! The HIP backend, on the stand-in in `tests/hip_stand_in`.

use crate::support::{
    ONE_RUN, Outcome, PATIENT_KERNELS, Project, in_repository, logged_calls, on_stand_in,
    on_stand_in_with, run_specs, skips_only,
};

fn run(project: &Project, path: &str, arguments: &[&str]) -> Outcome {
    project.run_on("hip", &[&[&*in_repository(path)], arguments].concat())
}

/// The stand-in spends its time holding work back, so cases run several at once.
fn passes_the_shipped_specs(seed: u32, arguments: &[&str]) {
    let project = on_stand_in().env("STAND_IN_SEED", seed);
    // The stand-in's copies and kernels are as slow as the machine is busy. So no bandwidth is
    // required, and the kernels that must overlap are far longer than any pause of the host's.
    let mut timing = vec!["--set=least_gb_per_second=0", "--set=ms=1500", "--jobs=2"];
    timing.extend(arguments.iter().find(|it| it.starts_with("--mode")));
    run(&project, "specs/timing", &timing).is("pass");

    // The stand-in cannot run a real hipcc's code, and like HIP 6.3 it has no generic targets.
    let fixed = ["--jobs=8", "--set=hipcc=no-such-hipcc"];
    let outcome = run_specs(&project, "hip", &[&fixed, arguments].concat());
    let needs_hipcc = ["square_generic_target_program", "toolchain/assembly", "toolchain/binary"];
    skips_only(
        &outcome,
        &[
            needs_hipcc.as_slice(),
            &["square_generic_target", "peers/all_reduce", "runtime/raw_calls:api=cuda"],
        ]
        .concat(),
    );
    let cases = outcome.cases();
    assert!(cases.iter().all(|case| case["backend"] == "hip" && case["shared_gpu"] == false));
    assert!(cases.iter().any(|case| case["devices"] == 2));
}

#[test]
fn the_shipped_specs_pass_when_the_latest_work_runs_first() {
    passes_the_shipped_specs(0, &[&in_repository("examples/*.toml")]);
}

#[test]
fn the_shipped_specs_pass_in_random_orders() {
    for seed in [1, 2] {
        passes_the_shipped_specs(seed, &["--set", "T=u64", "--set", "n=128", "--set", "blocks=2"]);
    }
}

#[test]
fn the_shipped_specs_pass_as_graphs() {
    passes_the_shipped_specs(3, &["--mode=graph", "--set", "T=u64", "--set", "n=128"]);
}

#[test]
fn a_repeat_is_one_graph_that_is_launched_again() {
    let project = on_stand_in();
    run(&project, "specs/graphs/replay.toml", &["--set", "turns=7", ONE_RUN]).is("pass");
    assert_eq!(logged_calls(&project, "hipGraphAddKernelNode").len(), 2);
    assert_eq!(logged_calls(&project, "hipGraphLaunch").len(), 7);
    assert!(logged_calls(&project, "hipModuleLaunchKernel").is_empty());
}

#[test]
fn kernels_on_two_devices_are_in_flight_together() {
    let project = on_stand_in();
    run(&project, "specs/peers/handshake.toml", &[PATIENT_KERNELS]).is("pass");
    let mut launches = logged_calls(&project, "hipModuleLaunchKernel");
    launches.sort();
    assert_eq!(launches, ["device=0 status=0", "device=1 status=0"]);
}

#[test]
fn kernels_on_two_devices_that_share_a_gpu_are_in_flight_together() {
    let project = on_stand_in().env("HIP_VISIBLE_DEVICES", 0);
    let outcome = run(&project, "specs/peers/handshake.toml", &["--devices", "2", PATIENT_KERNELS]);
    assert_eq!(outcome.is("pass").cases()[0]["shared_gpu"], true);
}

#[test]
fn kernels_on_four_devices_reduce_through_each_others_memory() {
    let project = on_stand_in_with(4);
    run(&project, "specs/peers/all_reduce.toml", &[ONE_RUN, PATIENT_KERNELS]).is("pass");
    assert_eq!(logged_calls(&project, "hipDeviceEnablePeerAccess").len(), 12);
}

#[test]
fn a_runtime_that_ignores_event_waits_is_caught() {
    let project = on_stand_in().env("STAND_IN_IGNORE_WAITS", 1);
    // The slow kernels must outlast any pause of the host's between two submissions.
    let outcome = run(&project, "specs/streams/fork_join.toml", &["--set", "ms=2000"]);
    outcome.is("fail").says("expect::mismatch", "`total`");
}

#[test]
fn an_abort_on_a_fault_names_the_step_and_fails_only_its_case() {
    let outcome = run(&on_stand_in(), "tests/gpu/fault.toml", &["--jobs", "1"]);
    assert_eq!(outcome.statuses(), ["fail", "pass"]);
    outcome.exits(1).says("device::fault", "`launch store_index`");
}

#[test]
fn an_abort_that_was_expected_passes() {
    let project = on_stand_in();
    run(&project, "specs/errors/memory_fault.toml", &[]).is("pass");
    run(&project, "specs/errors/assert.toml", &[]).is("pass");
}

#[test]
fn an_abort_is_still_judged_by_its_kind_and_its_text() {
    let project = on_stand_in();
    let run_with = |spec: &str, expectation: &str| {
        project.write("spec.toml", format!("include = [{:?}]\n{expectation}", in_repository(spec)));
        project.run_on("hip", &["spec.toml"])
    };
    let other_text = "[[expect]]\noutput = 'stderr'\nin_order = ['another condition']";
    run_with("specs/errors/assert.toml", other_text)
        .is("fail")
        .says("expect::text", "another condition");
    let other_kind = "[[steps]]\nlaunch = 'store_index'\ngrid = 1\nblock = 64\nargs = ['null']\n\
                      error = 'assert'";
    run_with("specs/errors/_store.toml", other_kind)
        .is("fail")
        .says("device::fault", "Memory access fault");
}

#[test]
fn a_broken_runtime_never_becomes_a_run_on_the_cpu() {
    let project = on_stand_in().env("STAND_IN_INIT_ERROR", 3);
    let outcome = project.run_on("auto", &[&in_repository("specs/square.toml")]);
    assert!(outcome.exits(3).stderr.contains("hipErrorNotInitialized"), "{}", outcome.stderr);
    assert_eq!(outcome.statuses(), ["cancelled"]);
}

#[test]
fn peer_access_is_enabled_only_for_a_kernel_that_is_given_a_peers_memory() {
    let project = on_stand_in();
    run(&project, "specs/peers/ring.toml", &[]).is("pass");
    run(&project, "specs/peers/handshake.toml", &[PATIENT_KERNELS]).is("pass");
    assert!(logged_calls(&project, "hipDeviceEnablePeerAccess").is_empty());

    run(&project, "specs/peers/direct_access.toml", &[ONE_RUN]).is("pass");
    assert_eq!(logged_calls(&project, "hipDeviceEnablePeerAccess"), ["device=1 status=0"]);
    assert_eq!(logged_calls(&project, "hipDeviceDisablePeerAccess"), ["device=1 status=0"]);
}

#[test]
fn cases_share_a_warm_worker_unless_they_are_isolated() {
    let starts = |arguments: &[&str]| {
        let project = on_stand_in();
        assert_eq!(
            run(&project, "specs/offload", &[&["--jobs", "1"], arguments].concat())
                .is("pass")
                .cases()
                .len(),
            7
        );
        logged_calls(&project, "hipInit").len()
    };
    assert_eq!(starts(&[]), 1);
    assert!(starts(&["--isolate"]) >= 7);
}

#[test]
#[ignore = "needs ROCm"]
fn the_real_runtime_with_no_device_is_not_usable() {
    // Hides any GPU that this machine has.
    let project = Project::new().env("HIP_VISIBLE_DEVICES", -1);
    let outcome = project.run_on("hip", &[&in_repository("specs/square.toml")]);
    let message = outcome.exits(3).report["diagnostics"][0]["message"].as_str().unwrap();
    for text in ["libamdhip64.so", "hipInit returned", "help:"] {
        assert!(message.contains(text), "{message}");
    }
}
