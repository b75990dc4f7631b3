//! Verbs, loops, devices, arguments and `error`.

use crate::support::{all_end_as, all_pass, in_repository};

/// `a` is on device 0 and `b` on device 1, and every device has an `own`.
const BUFFERS_AND_MODULE: &str = "
[buffers]
a = { type = 'i32', len = 4, init = 0 }
b = { type = 'i32', len = 4, init = 0, device = 1 }
own = { type = 'i32', len = 2, init = 0, device = 'each' }
host = { type = 'i32', len = 4, init = 'i', memory = 'host' }
floats = { type = 'f32', len = 4 }

[modules.m]
source = '${kernels}'
";

pub fn buffers_and_module() -> String {
    let kernels = in_repository("tests/cli/specs/steps.hip");
    BUFFERS_AND_MODULE.replace("${kernels}", &kernels)
}

/// Makes a spec's `steps` from inline tables, in which `push('a', 1);` is short for a launch of
/// `push`. That kernel appends a digit to `a[0]`, so the result shows each launch and their order.
pub fn expand_pushes(steps: &str) -> String {
    let launch = "launch = 'push', grid = 1, block = 1, args = [";
    format!("steps = [\n{}\n]", steps.replace("push(", launch).replace(");", "],"))
}

#[test]
fn loops_groups_and_devices_run_each_step_in_order() {
    #[rustfmt::skip]
    let rows = [
        ("{ push('a', 'x * 2 + y'); for = { x = '0..2', y = [1, 2] } }", "a[0] == 1234"),
        ("{ repeat = 2, steps = [{ push('a', 1); }, { push('a', 2); repeat = 2 }] }", "a[0] == 122122"),
        ("{ push('a', 'k'); for = { k = '1..6' }, when = 'k % 2' }", "a[0] == 135"),
        ("{ push('a[1..]', 2.0); }, { push('a[1..2]', true); }", "a[1] == 21"),
        ("{ push('own', 'dev + 1'); }", "own[0] == dev + 1"),
        ("{ push('own', 7); when = 'dev == 1' }", "own[0] == 7 * dev"),
        ("{ push('b', 'dev'); }", "b[0] == 1"),
        ("{ push('own@((dev + 1) % devices)', 'dev + 1'); device = 'each' }", "own@0[0] == 2"),
        ("{ push('own', 1); repeat = 'dev + 1' }", "own@0[0] == 1 && own@1[0] == 11"),
        ("{ push('a', 1); device = 1, repeat = '2 / dev' }", "a[0] == 11"),
        ("{ push('own@k', 1); for = { k = '0..len(own@0)' }, device = 'k' }", "own[0] == 1"),
        // A group whose loop depends on the device leaves each of its steps on its own devices.
        ("{ repeat = 'len(own)', steps = [{ push('own', 1); }, { push('b', 2); }] }", "own[0] == 11 && b[0] == 22"),
        ("{ device = 'each', repeat = 'dev + 1', steps = [{ push('own', 1); device = 'each' }] }", "own@1[0] == 11"),
        ("{ fill = 'a', value = 1, device = 5, when = 'devices > 5 && device.printf' }", "a[0] == 0"),
        ("{ when = false, steps = [{ wait = 'device', id = 'w${1}' }] }, { push('a', 1); after = 'w1' }", "a[0] == 1"),
        ("{ for = { k = '0..2' }, steps = [{ wait = 'device', id = 'x${k}', when = 'k == 0' }, \
           { push('a', 1); id = 'x${k}', when = 'k == 1' }] }", "a[0] == 1"),
        ("{ copy = 'host', to = 'a', blocking = true }, { copy = 'a[2..]', to = 'b[..2]' }", "b[1] == 3"),
        ("{ free = 'a' }, { alloc = 'a' }, { fill = 'a', value = 5 }", "a[3] == 5"),
        ("{ launch = 'push', grid = 1, block = 1025, args = ['a', 1], error = 'invalid_launch' }", "a[0] == 0"),
        ("{ push('a', 1); error = ['success', 'invalid_value'] }", "a[0] == 1"),
    ];
    let specs = rows
        .map(|(steps, holds)| format!("{}\n[[expect]]\nthat = '{holds}'", expand_pushes(steps)));
    all_pass(&buffers_and_module(), &specs.each_ref().map(String::as_str));
}

#[track_caller]
fn steps_end_as(status: &str, rows: &[(&str, &str)]) {
    let specs: Vec<String> = rows.iter().map(|(steps, _)| expand_pushes(steps)).collect();
    let rows: Vec<_> = specs.iter().zip(rows).map(|(spec, (_, says))| (&**spec, *says)).collect();
    all_end_as(
        status,
        &format!("{}[[expect]]\noutput = 'stdout'\nequals = ''", buffers_and_module()),
        &rows,
    );
}

#[test]
fn faulty_steps_are_refused_at_their_lines() {
    let names: String = (0..17).map(|n| format!("k{n} = [0], ")).collect();
    #[rustfmt::skip]
    steps_end_as("invalid", &[
        ("{ id = 'x' } #!", "spec::missing_key"),
        ("{ free = 'a', alloc = 'a' } #!", "spec::misplaced_key"),
        ("{ fill = 'a', value = 1, grid = 1 } #!", "spec::misplaced_key"),
        ("{ copy = 'x', to = 'a[3..9]' } #!", "plan::unknown_buffer\nplan::bad_slice"),
        ("{ copy = 'a', to = 'own' } #!", "plan::length"),
        ("{ copy = 'a', to = 'floats' } #!", "plan::element_type"),
        ("{ copy = 'a[..2]', to = 'a[1..3]' } #!", "plan::bad_slice"),
        ("{ copy = 'a', to = 'b', blocking = true, stream = 's' } #!", "plan::bad_stream"),
        ("{ fill = 'a@1', value = 1 } #!", "plan::unknown_buffer"),
        ("{ fill = 'own@dev', value = 1 } #!", "plan::no_device"),
        ("{ fill = 'a', value = 1, when = 'dev == 1' } #!", "plan::no_device"),
        ("{ fill = 'a', value = 1, for = { k = '0..1 << 60' } } #!", "spec::limit"),
        ("{ fill = 'a', value = 1, repeat = -1 } #!", "spec::value"),
        ("{ fill = 'a', value = 1, for = { a = [1] } } #!", "spec::name"),
        (&format!("{{ wait = 'device', for = {{ {names} }} }} #!"), "spec::value: `for` may have"),
        ("{ free = 'a' },\n{ fill = 'a', value = 1 } #!", "plan::lifetime"),
        ("{ fill = 'a', value = 1 }, #!\n{ alloc = 'a' }", "plan::lifetime"),
        ("{ free = 'a[..1]' } #!", "plan::bad_slice"),
        ("{ wait = 'device', id = 'x' },\n{ wait = 'device', id = 'x' } #!", "spec::name"),
        ("{ free = 'x' }, #!\n{ free = 'a', after = 'no', when = false } #!", "plan::unknown_buffer\nplan::unknown_step"),
        ("{ wait = 'device', id = 'x${1}' },\n{ free = 'a', after = 'x2' } #!", "plan::unknown_step"),
        ("{ wait = 's' } #!", "plan::unknown_stream"),
        ("{ fill = 'b', value = 1, stream = 's' },\n{ wait = 's' } #!", "plan::unknown_stream: this step's device"),
        ("{ free = 'b', id = 'z', after = 'y' }, #!\n{ free = 'a', id = 'y', after = 'z' }", "plan::cycle"),
        ("{ fill = 'a', value = 1, stream = 's${k}', for = { k = '0..5000' } } #!", "spec::limit"),
        ("{ launch = 'push', grid = 0, block = [64, 64] } #!", "plan::bad_launch\nplan::bad_launch"),
        ("{ push('a', 1); module = 'n' } #!", "plan::unknown_module"),
        ("{ push('a', 1); error = 'oom' } #!", "spec::value: unknown error"),
        ("{ push('a', 1); error = 'assert' },\n{ free = 'a' } #!", "plan::after_fault"),
    ]);
}

#[test]
fn arguments_are_checked_against_the_signature() {
    #[rustfmt::skip]
    steps_end_as("invalid", &[
        ("{ push('a'); } #!", "plan::argument: `push` takes 2 arguments"),
        ("{ push('a'); error = 'invalid_value' } #!", "plan::argument"),
        ("{ push(0, 'a'); } #!", "plan::argument: argument 1\nplan::argument: argument 2"),
        ("{ push('floats', 'null'); } #!", "plan::argument: argument 1\nplan::argument: argument 2"),
        ("{ push('host', 1); } #!", "plan::argument: argument 1"),
        ("{ push('a', '1 << 31'); } #!", "plan::argument: argument 2"),
        ("{ push('a', 1.5); } #!", "plan::argument: argument 2"),
        ("{ push('a', \"'text'\"); } #!", "plan::argument: argument 2"),
        ("{ push('a', 'b[0]'); } #!", "expr::"),
    ]);
}

#[test]
fn a_step_that_must_fail_and_does_not_fails_the_case() {
    steps_end_as(
        "fail",
        &[
            ("{ push('a', 1); error = 'invalid_launch' } #!", "expect::error"),
            ("{ alloc = 'a', error = 'out_of_memory' } #!", "expect::error"),
            (
                "{ launch = 'push', grid = 'dev', block = 1, args = ['own', 1], error = 'invalid_launch' } #!",
                "expect::error",
            ),
        ],
    );
}

#[test]
fn no_expectation_is_dropped_unnoticed() {
    #[rustfmt::skip]
    all_end_as("invalid", &buffers_and_module(), &[
        ("expect = [{ that = true, when = false }]", "plan::checks_nothing"),
        ("steps = [{ free = 'a', error = 'success' }]", "plan::checks_nothing"),
        ("steps = [{ free = 'a', error = 'invalid_value', repeat = 0 }]", "plan::checks_nothing"),
        ("expect = [{ that = true },\n{ that = false, when = 'dev == 1' }] #!", "plan::no_device"),
        ("steps = [{ free = 'a', id = 'x', when = false }]\nexpect = [{ that = true, after = 'x' }] #!", "plan::unknown_step"),
    ]);
    let on_device_one = "expect = [{ that = 'dev == 0', when = 'len(own) > 0' }]";
    all_end_as("fail", &buffers_and_module(), &[(on_device_one, "expect::condition")]);
}
