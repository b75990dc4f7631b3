//! The CPU device's warps, grid syncs and heap, in uses that the shipped specs cannot show.

use crate::support::{ONE_RUN, Outcome, Project, in_repository};

/// Launches a kernel of `warps.hip` on 64 threads. `rest` holds more of the step, and any checks.
fn spec(kernel: &str, rest: &str) -> String {
    format!(
        "modules.m.source = '{}'\nbuffers.out = {{ type = 'i32', len = 64, init = 0 }}\n\
         [[steps]]\nlaunch = '{kernel}'\nblock = 64\nargs = ['out']\n{rest}\n",
        in_repository("tests/cli/devices/warps.hip")
    )
}

fn run(kernel: &str, step: &str, equals: &str, arguments: &[&str]) -> Outcome {
    let rest = format!("{step}\n[[expect]]\nbuffer = 'out'\nequals = '{equals}'");
    Project::with_spec(&spec(kernel, &rest)).run(arguments)
}

#[track_caller]
fn fails_saying(outcome: &Outcome, text: &str) {
    let says = |finding: &&serde_json::Value| finding["message"].as_str().unwrap().contains(text);
    assert!(outcome.is("fail").diagnostics().iter().any(says), "{}", outcome.report);
}

#[test]
fn the_built_ins_pass_with_32_lanes() {
    Project::new().run(&[&in_repository("specs/builtins"), "--warp-size", "32"]).is("pass");
}

#[test]
#[ignore = "needs clang++-22"]
fn the_built_ins_pass_under_clang() {
    let project = Project::new().env("HIPSCEN_CXX", "clang++-22");
    for size in ["32", "64"] {
        project.run(&[&in_repository("specs/builtins"), "--warp-size", size]).is("pass");
    }
}

#[test]
#[ignore = "needs clang"]
fn coverage_counts_kernels_that_run_in_lockstep() {
    let project = Project::new();
    project
        .run(&[&in_repository("specs/builtins/lockstep.toml"), "--coverage", "lines.lcov"])
        .is("pass");
    let lines = project.read("lines.lcov");
    // A function is entered by three blocks of 256 threads.
    assert!(lines.lines().any(|line| line.starts_with("FNDA:768,")), "{lines}");
}

#[test]
fn a_wait_that_cannot_end_is_an_error() {
    for (kernel, step, text) in [
        (
            "waits_for_absent_lanes",
            "grid = 1",
            "lanes 0xf of warp 0 wait at a warp operation for lanes 0xf0",
        ),
        ("syncs_the_grid", "grid = 2", "without `cooperative = true`"),
        ("syncs_some_blocks", "grid = 3\ncooperative = true", "only some of the grid"),
    ] {
        fails_saying(&run(kernel, step, "0", &[]), text);
    }
}

#[test]
fn masks_of_32_bits_serve_64_lanes_only_when_they_are_full() {
    run("syncs_the_first_32", "grid = 1", "i < 32 ? 32 : 0", &[]).is("pass");
    let half =
        |size| run("names_half_a_warp", "grid = 1", "i % 32 < 16 ? 1 : 0", &["--warp-size", size]);
    half("32").is("pass");
    fails_saying(&half("64"), "lane 32 of warp 0 is not in its own mask 0xffff (is it written");
}

#[test]
fn an_absent_lane_and_unwritten_shared_memory_read_as_poison() {
    run("reads_an_absent_lane", "grid = 1", "i == 0 ? 5 : i == 1 ? -1 : 0", &[]).is("pass");
    run("reads_dynamic_shared", "grid = 1\nshared = 512", "-1", &[]).is("pass");
}

#[test]
fn too_little_dynamic_shared_memory_is_a_fault() {
    for shared in [0, 256] {
        let step = format!("grid = 1\nshared = {shared}\nerror = 'memory_fault'");
        Project::with_spec(&spec("reads_dynamic_shared", &step)).run(&[]).is("pass");
    }
}

#[test]
fn a_cooperative_grid_has_a_limit() {
    run("syncs_the_grid", "grid = 256\ncooperative = true", "0", &[]).is("pass");
    let step = "grid = 257\ncooperative = true\nerror = 'invalid_launch'";
    run("syncs_the_grid", step, "0", &[]).is("pass");
}

#[test]
fn the_heap_runs_out_and_is_fresh_for_each_case() {
    let rest =
        "grid = 1\n[[expect]]\nbuffer = 'out[0..3]'\nequals = [1, -1, 1]\n[matrix]\nn = [1, 2]";
    let one_thread = spec("fills_the_heap", rest).replace("block = 64", "block = 1");
    // `out[1]` is a byte of the heap that nothing wrote, so only the first filler passes.
    Project::with_spec(&one_thread).run(&["--jobs", "1", ONE_RUN]).is("pass");
    Project::with_spec(&one_thread).run(&[]).is("fail").says("expect::mismatch", "with zeros");
    fails_saying(&run("frees_twice", "grid = 1", "0", &[]), "which the heap has not given out");
}

#[test]
fn every_command_follows_the_warp_size() {
    let project = Project::with_spec(
        "requires.when = 'device.warp_size == 32'
         modules.m.code = 'static_assert(warpSize == 32); __global__ void k(int *p) { *p = warpSize; }'
         buffers.out = { type = 'i32', len = 1 }
         steps = [{ launch = 'k', grid = 1, block = 1, args = ['out'] }]
         expect = [{ buffer = 'out', equals = 32 }]",
    );
    project.run(&[]).is("skip");
    project.hipscen(&["run", "--warp-size", "32"]).exits(0);
    project.hipscen(&["check", "--warp-size", "32"]).exits(0);
    assert!(project.hipscen(&["plan", "--warp-size", "32"]).exits(0).stdout.contains("launch k"));
    project.hipscen(&["build", "--target", "cpu", "--warp-size", "32"]).exits(0);
    project.run(&["--built", "built", "--warp-size", "32"]).is("pass");
}

#[test]
fn a_suite_is_built_for_one_warp_size() {
    let project = Project::new();
    let square = in_repository("specs/square.toml");
    project.hipscen(&["build", &square, "--target", "cpu"]).exits(0);
    let outcome = project.run(&[&square, "--built", "built", "--warp-size", "32"]);
    outcome.is("invalid").says("kernel::not_built", "--target cpu:warp32");
}

#[test]
fn a_gpu_takes_no_warp_size() {
    for command in [["run", "--backend", "cuda"], ["build", "--target", "gfx942"]] {
        let outcome = Project::new().hipscen(&[&command[..], &["--warp-size", "32"]].concat());
        assert!(outcome.exits(2).stderr.contains("is for the CPU device"), "{}", outcome.stderr);
    }
}
