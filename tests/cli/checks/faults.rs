//! Kernels that fault, exit or hang, and steps that must fail.

use crate::support::ending::{ASSERT, EXIT, HANG, MEMORY_FAULT, RETURN, TRAP};
use crate::support::{Project, launch, run, time_out_at, with_kernels};

/// A check that always holds, since a spec must have one.
const ANYTHING: &str = "[[expect]]\noutput = 'stdout'\nabsent = ['never printed']\n";

/// A spec whose second of three launches ends in this way.
fn ending_by(way: &str) -> String {
    let steps = [launch("say", "1"), launch("end_by", way), launch("say", "2")];
    with_kernels(&(steps.map(|step| step + "stream = 's'\n").concat() + ANYTHING))
}

#[test]
fn the_verdict_names_the_step_that_faulted() {
    for (way, code) in
        [(MEMORY_FAULT, "device::fault"), (ASSERT, "device::assert"), (TRAP, "device::trap")]
    {
        let spec = ending_by(way);
        run(&spec).is("fail").says(code, "`launch end_by`").points_at(&spec, "end_by");
    }
}

#[test]
fn a_kernel_that_exits_with_zero_is_a_crash() {
    run(&ending_by(EXIT)).is("crash").says("run::crash", "launch end_by");
    // The kernel prints a runtime's message for a fault, which must not pass for the fault itself.
    run(&with_kernels(&(launch("end_by", EXIT) + "error = 'memory_fault'"))).is("crash");
}

#[test]
fn a_hang_names_its_step_and_shows_what_was_printed() {
    let spec = ending_by(HANG);
    let project = Project::with_spec(&spec);
    project.hipscen(&["check"]).exits(0);
    let run = |limit: &str| project.run(&["--timeout", limit]);
    let outcome = time_out_at(2, |outcome| outcome.printed().contains("last words"), run);
    outcome.is("timeout").points_at(&spec, "end_by").says("run::output", "last words");
}

#[test]
fn a_step_must_fail_in_the_way_that_it_says() {
    for (way, error, status) in [
        (MEMORY_FAULT, "'memory_fault'", "pass"),
        (MEMORY_FAULT, "'assert'", "fail"),
        (ASSERT, "['memory_fault', 'assert']", "pass"),
        (ASSERT, "'memory_fault'", "fail"),
        (TRAP, "'assert'", "fail"),
        (RETURN, "'assert'", "fail"),
        (RETURN, "['assert', 'success']", "pass"),
    ] {
        let step = launch("end_by", way);
        run(&with_kernels(&format!("{step}error = {error}"))).is(status);
    }
}

#[test]
fn an_earlier_fault_does_not_pass_for_the_expected_one() {
    let steps = launch("end_by", MEMORY_FAULT) + &launch("say", "1") + "error = 'memory_fault'";
    run(&with_kernels(&steps)).is("fail").says("device::fault", "`launch end_by`");
}

#[test]
fn each_iteration_of_a_step_must_fail_and_the_case_goes_on() {
    for (blocks, status) in [("[1025, 2048]", "pass"), ("[1025, 1]", "fail"), ("[1, 1025]", "fail")]
    {
        let refused = launch("say", "1").replace("block = 1", "block = 'b'");
        let spec = format!(
            "{refused}for = {{ b = {blocks} }}\nerror = 'invalid_launch'\n{}
            [[expect]]\noutput = 'stdout'\nin_order = ['said 2']",
            launch("say", "2")
        );
        run(&with_kernels(&spec)).is(status);
    }
}

#[test]
fn a_fault_or_a_crash_fails_only_its_own_case() {
    let step = launch("end_by", "'way'");
    let spec = with_kernels(&format!("[matrix]\nway = [0, 5, 3, 6]\n{step}{ANYTHING}"));
    let outcome = Project::with_spec(&spec).run(&["--jobs", "1"]);
    assert_eq!(outcome.exits(1).statuses(), ["fail", "pass", "crash", "pass"]);
}

#[test]
fn each_devices_copy_of_a_step_must_fault() {
    let on_each = |way: &str| {
        let step = launch("end_by", way) + "device = 'each'\nid = 'end${dev}'\nerror = 'assert'\n";
        let text = "[[expect]]\noutput = 'stdout'\nafter = 'end2'\nlines = { 'last words' = 1 }";
        Project::with_spec(&with_kernels(&(step + text))).run(&["--devices", "3"])
    };
    on_each(ASSERT).is("pass");
    on_each("'dev == 2 ? 99 : 1'").is("fail").says("expect::error", "on device 2");
}
