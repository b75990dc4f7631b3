//! Raw calls of the runtime, teardown and visible devices, which only the HIP stand-in shows.

use crate::support::{
    Outcome, Project, logged_calls, on_stand_in, on_stand_in_with, run, time_out_at,
};

const BUFFERS: &str = "[buffers]
out = { type = 'u64', len = 1, memory = 'host' }
real = { type = 'f32', init = [1], memory = 'host' }
a = { type = 'i32', len = 4, init = 0 }";

const AT_EXIT: &str =
    "{ call = '__hipUnregisterFatBinary', args = ['null'], returns = 'void', at = 'exit' }";

fn run_spec(project: &Project, spec: &str) -> Outcome {
    project.write("spec.toml", format!("{spec}\n{BUFFERS}")).run_on("hip", &[])
}

#[test]
fn a_call_is_given_buffers_integers_and_streams() {
    let project = on_stand_in();
    #[rustfmt::skip]
    let rows = [
        ("", "{ call = 'hipDeviceSetLimit', args = [0, '4KiB'] }, { call = 'hipDeviceGetLimit', args = ['out', 0] }", "out[0] == 4096"),
        // The limit that the row above set does not outlive its process.
        ("", "{ call = 'hipDeviceGetLimit', args = ['out', 0] }", "out[0] != 4096"),
        ("limits.stack = 8192", "{ call = 'hipDeviceGetLimit', args = ['out', 0], device = 1 }", "out[0] == 8192"),
        ("", "{ fill = 'a', value = 1 }, { fill = 'a[3..]', value = 1, stream = 's' }, { call = 'hipMemsetD32Async', args = ['a[1..]', -2, 2, \"stream('s')\"] }, { fill = 'a[2..]', value = 3 }", "a[0] == 1 && a[1] == -2 && a[2] == 3"),
        ("order = 'explicit'", "{ fill = 'a', value = 1, id = 'x' }, { stream = 's', steps = [{ call = 'hipMemsetD32Async', args = ['a', 2, 1, \"stream('s')\"], after = 'x' }] }, { wait = 's' }", "a[0] == 2 && a[1] == 1"),
        ("", "{ call = 'hipSetDevice', args = [1] }, { fill = 'a', value = 5 }", "a[3] == 5"),
        ("", "{ call = 'hipSetDevice', args = [9], error = 'hipErrorInvalidDevice' }", "true"),
    ];
    for (keys, steps, holds) in rows {
        run_spec(
            &project,
            &format!("{keys}\nsteps = [{steps}]\nexpect = [{{ that = '{holds}' }}]"),
        )
        .is("pass");
    }
    // A call that is given unwritten memory is made once with each of the four fillers.
    assert_eq!(
        logged_calls(&project, "hipDeviceGetLimit").iter().filter(|c| c.contains("=1 ")).count(),
        4 * 2
    );
}

#[test]
fn a_faulty_call_gets_its_status_and_diagnostic() {
    let project = on_stand_in();
    #[rustfmt::skip]
    let rows = [
        ("{ call = 'hipSetDevice', args = [9] }", "fail", "device::error", "hipErrorInvalidDevice"),
        ("{ call = 'hipSetDevice', args = [9], at = 'exit' }", "fail", "device::error", "at exit"),
        ("{ call = 'hipSetDevice', args = [0], error = 'invalid_value' }", "fail", "expect::error", "succeeded"),
        ("{ call = 'hipDeviceGetLimit', args = ['real', 0] }", "fail", "expect::overrun", "`real`"),
        ("{ call = 'hipGetDeviceCount', args = [8] }", "crash", "run::crash", "`call hipGetDeviceCount`"),
        ("{ call = 'hipFree', args = ['out[0]'] }", "fail", "expect::never_written", "out"),
        ("{ call = 'hipSetDevise' }", "invalid", "plan::unknown_function", "hipSetDevise"),
        ("{ call = 'malloc' }", "invalid", "plan::unknown_function", "malloc"),
        ("{ call = 'cuInit' }", "skip", "skip::backend", "cuInit"),
        ("{ call = 'hipSetDevice', args = ['real[0]'] }", "invalid", "plan::argument", "float"),
        ("{ call = 'hipGetDeviceCount', args = ['out'], at = 'exit' }, { free = 'out' }", "invalid", "plan::lifetime", "freed"),
        ("{ call = 'hipInit', at = 'exit', id = 'x' }, { wait = 'device', after = 'x' }", "invalid", "plan::unknown_step", "at exit"),
        ("{ call = 'hipInit', at = 'exit', error = 'invalid_value' }", "invalid", "spec::misplaced_key", "status"),
    ];
    for (steps, status, code, words) in rows {
        run_spec(&project, &format!("steps = [{steps}]")).is(status).says(code, words);
    }
    run("steps = [{ call = 'hipInit', args = [0] }]").is("skip").says("skip::backend", "hipInit");
}

#[test]
fn a_call_at_exit_is_made_once_and_only_by_run() {
    let project = on_stand_in();
    project.write("spec.toml", format!("steps = [{AT_EXIT}]"));
    let checked = project.hipscen(&["check", "--backend", "hip"]);
    assert!(checked.exits(0).stdout.contains("`call __hipUnregisterFatBinary at exit`"));
    assert!(logged_calls(&project, "__hipUnregisterFatBinary").is_empty());
    project.run_on("hip", &[]).is("pass");
    assert_eq!(logged_calls(&project, "__hipUnregisterFatBinary").len(), 1);
}

#[test]
fn trouble_in_teardown_fails_a_case_whose_expectations_all_passed() {
    let calling = format!("steps = [{AT_EXIT}]");
    for (variable, value, keys, status, words) in [
        ("STAND_IN_CRASH_AT_EXIT", 1, &*calling, "crash", "`__hipUnregisterFatBinary` at exit"),
        ("STAND_IN_EXIT_HANDLER", 1, "isolate = true", "crash", "its process was exiting"),
        ("STAND_IN_EXIT_HANDLER", 2, "isolate = true", "timeout", "was exiting"),
        ("STAND_IN_EXIT_HANDLER", 3, &*calling, "crash", "before its calls at exit"),
    ] {
        let project = on_stand_in().env(variable, value);
        let spec = format!("{keys}\nexpect = [{{ that = 'a[0] == 0' }}]");
        let outcome = if status == "timeout" {
            let run = |limit: &str| run_spec(&project, &format!("timeout = '{limit}'\n{spec}"));
            time_out_at(2, |outcome| outcome.printed().contains("exiting"), run)
        } else {
            run_spec(&project, &spec)
        };
        outcome.is(status).says(&format!("run::{status}"), words);
        assert_eq!(outcome.diagnostics().len(), 1);
    }
}

#[test]
fn a_program_sees_only_the_cases_gpus_and_its_new_limits() {
    let project = on_stand_in_with(3).env("HIP_VISIBLE_DEVICES", "2,0,1");
    let show = "{ exec = ['sh', '-c', 'echo $HIP_VISIBLE_DEVICES ${device.limit_stack_size}'] }";
    for (device, seen) in [("0", "2"), ("1", "2,0"), ("'each'", "2,0,1")] {
        let steps = format!("steps = [{show}, {{ wait = 'device', device = {device} }}, {show}]");
        let check = format!("expect = [{{ output = 'stdout', lines = {{ '{seen} 4096' = 2 }} }}]");
        run_spec(&project, &format!("limits.stack = 4096\n{steps}\n{check}")).is("pass");
    }
}

#[test]
fn a_missing_feature_is_a_skip_that_hides_no_earlier_failure() {
    let project = on_stand_in().env("STAND_IN_MANAGED", 1);
    for (argument, word, status, code) in [
        ("'a', 0", "x", "skip", "skip::feature"),
        ("'a', 0", "y", "fail", "expect::text"),
        ("'a', 4", "x", "fail", "expect::overrun"),
        ("'null', 0", "x", "fail", "device::fault"),
    ] {
        let spec = format!(
            "modules.m.code = '__global__ void put(int *a, int at) {{ a[at] = 1; }}'
            steps = [{{ exec = ['echo', 'x'], id = 'said' }},
                {{ launch = 'put', grid = 1, block = 1, args = [{argument}] }},
                {{ prefetch = 'moved', to = 0 }}]
            expect = [{{ output = 'stdout', in_order = ['{word}'], after = 'said' }}]
            {BUFFERS}\nmoved = {{ type = 'u8', len = 1, memory = 'managed' }}"
        );
        project.write("spec.toml", spec).run_on("hip", &[]).is(status).says(code, "");
    }
}
