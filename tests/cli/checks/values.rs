//! Expectations on values, poison and guards.

use crate::support::ending::MEMORY_FAULT;
use crate::support::{Outcome, launch, run, with_kernels};

/// Runs a spec with a buffer `a` and one expectation, each with the given keys.
fn judge(buffer: &str, expectation: &str) -> Outcome {
    run(&format!("buffers.a = {{ {buffer} }}\nexpect = [{{ {expectation} }}]"))
}

#[test]
fn floats_match_only_within_every_tolerance_given() {
    for (actual, expected, tolerance, status) in [
        ("1.5", "1.5", "", "pass"),
        ("0.0", "-0.0", "", "fail"),
        ("'f32(0.1)'", "0.1", "", "pass"),
        ("nan", "nan", "", "pass"),
        ("nan", "1.0", ", abs = 1e30", "fail"),
        ("nan", "1.0", ", rel_rms = 1e30", "fail"),
        ("1.0", "nan", ", rel_rms = 1e30", "fail"),
        ("3e38", "inf", ", ulp = 100_000_000", "fail"),
        ("inf", "-inf", ", rel = 10.0", "fail"),
        ("3.0", "2.0", ", abs = 0.5, rel = 0.25", "pass"),
        ("3.0", "2.0", ", rel = 0.4", "fail"),
        ("3.0", "2.0", ", abs = 2.0, ulp = 4", "fail"),
        ("3.0", "2.0", ", abs = 2.0, rel_rms = 0.4", "fail"),
        ("3.0", "2.0", ", rel_rms = 0.6", "pass"),
        ("1e-30", "0.0", ", rel_rms = 1e30", "fail"),
        ("1.0", "2.0", ", abs = nan", "invalid"),
    ] {
        let buffer = format!("type = 'f32', len = 3, init = {actual}");
        judge(&buffer, &format!("buffer = 'a', equals = {expected}{tolerance}")).is(status);
    }
}

#[test]
fn a_mismatch_gives_the_count_the_first_indices_and_the_largest_error() {
    judge("type = 'i32', len = 10, init = 'i * i'", "buffer = 'a', equals = 'i'")
        .is("fail")
        .says("expect::mismatch", "8 of 10 elements\n  [2] expected 2, got 4\n")
        .says("expect::mismatch", "and 3 more\nlargest error: 72 at [9]");
}

#[test]
fn in_a_slice_i_counts_from_the_start_of_the_buffer() {
    let buffer = "type = 'i32', init = [9, 1, 2, 9]";
    for check in ["equals = 'i'", "equals = [1, 2]", "all = 'a[i] == i'"] {
        judge(buffer, &format!("buffer = 'a[1..3]', {check}")).is("pass");
        judge(buffer, &format!("buffer = 'a[2..4]', {check}")).is("fail");
    }
    judge(buffer, "buffer = 'a[2..2]', equals = 0").is("invalid");
}

#[test]
fn unordered_counts_each_value() {
    for (expected, status) in [("[2, 2, 1]", "pass"), ("[1, 1, 2]", "fail")] {
        let check = format!("buffer = 'a', equals = {expected}, unordered = true");
        judge("type = 'f32', init = [1, 2, 2]", &check).is(status);
    }
}

#[test]
fn the_last_element_is_checked_in_a_buffer_that_is_read_in_pieces() {
    let spec = "buffers.a = { type = 'u8', len = 2_097_155, init = 1 }
        steps = [{ fill = 'a[2_097_154..2_097_155]', value = 2 }]
        expect = [{ buffer = 'a[1..2_097_155]', equals = 1 }, { buffer = 'a', all = 'a[i] == 1' }]";
    run(spec)
        .says("expect::mismatch", "1 of 2097154 elements\n  [2097154] expected 1, got 2")
        .says("expect::condition", "i is 2097154");
}

#[test]
fn no_check_passes_on_a_buffer_that_was_never_written() {
    for element in ["bool", "u8", "i16", "i32", "u64", "f16", "bf16", "f32", "f64"] {
        for check in [
            "buffer = 'a', equals = 'a[3 - i]'",
            "buffer = 'a', all = 'a[i] != 0'",
            "that = 'a[1] != 0'",
        ] {
            let outcome = judge(&format!("type = '{element}', len = 4"), check);
            // Small integers may instead fail because two fillers give different answers.
            let printed = &outcome.is("fail").stdout;
            let is_narrow = ["u8", "i16"].contains(&element);
            assert!(
                printed.contains("never written") || is_narrow && printed.contains("unwritten"),
                "{printed}"
            );
        }
    }
    for unordered in [false, true] {
        let check = format!("buffer = 'a', equals = nan, unordered = {unordered}");
        judge("type = 'f32', len = 4", &check).says("expect::mismatch", "4 never written");
    }
}

#[test]
fn a_single_unwritten_byte_is_found_at_any_index() {
    for at in 0..4 {
        let check = format!("buffer = 'a[{at}..{}]', equals = 0, abs = 255", at + 1);
        judge("type = 'u8', len = 4", &check).says("expect::never_written", "never written");
    }
}

#[test]
fn a_loose_check_does_not_excuse_a_part_that_was_never_written() {
    for (element, check) in [
        ("i32", "equals = 1, abs = 1e10"),
        ("bool", "equals = true, abs = 255"),
        ("u8", "all = 'a[i] != 0'"),
        ("i16", "all = 'a[i] != 0'"),
    ] {
        let outcome = run(&format!(
            "buffers.a = {{ type = '{element}', len = 13 }}
            steps = [{{ fill = 'a[0..5]', value = '1 > 0' }}]
            expect = [{{ buffer = 'a', {check} }}]"
        ));
        let printed = &outcome.is("fail").stdout;
        assert!(printed.contains("[5]") && printed.contains("never written"), "{printed}");
    }
}

#[test]
fn initial_values_too_large_for_the_host_are_no_crash() {
    run("buffers.a = { type = 'f64', len = '1 << 56', init = 1 }
        steps = [{ alloc = 'a', error = 'out_of_memory' }]
        expect = [{ that = 'a.init[0] == 1' }]")
    .says("run::system", "no room");
}

#[test]
fn poison_is_recognised_after_a_copy() {
    run("buffers = { a = { type = 'f32', len = 2 }, b = { type = 'f32', len = 2, init = 0 } }
        steps = [{ copy = 'a', to = 'b' }]
        expect = [{ buffer = 'b', equals = nan }]")
    .says("expect::mismatch", "2 never written");
}

#[test]
fn after_judges_at_that_step_and_every_failure_is_reported() {
    let spec = |first: u8, last: u8| {
        format!(
            "buffers.a = {{ type = 'i32', len = 2 }}
            steps = [{{ fill = 'a', value = 1, id = 'one' }}, {{ fill = 'a', value = 2 }}]
            expect = [{{ buffer = 'a', equals = {first}, after = 'one' }}, {{ that = 'a[0] == {last}' }}]"
        )
    };
    run(&spec(1, 2)).is("pass");
    run(&spec(2, 1))
        .says("expect::mismatch", "expected 2, got 1")
        .says("expect::condition", "a[0] is 2");
}

/// Steps after which `a` can no longer be examined: none but the case's end, a `free`, and a fault.
fn endings() -> [String; 3] {
    let fault = launch("end_by", MEMORY_FAULT) + "error = 'memory_fault'\n";
    [String::new(), "[[steps]]\nfree = 'a'\n".to_owned(), fault]
}

/// Runs `step`, which may damage `a`, and then `ending`, with a check that itself always holds.
fn damage(step: &str, ending: &str) -> Outcome {
    run(&with_kernels(&format!(
        "[buffers]\na = {{ type = 'i32', len = 4, init = 0 }}\n{step}id = 'damage'\n{ending}
        [[expect]]\nthat = 'a.init[0] == 0'\nafter = 'damage'"
    )))
}

#[test]
fn an_overrun_fails_however_the_case_ends() {
    for ending in endings() {
        damage(&launch("put", "'a', 3, 7"), &ending).is("pass");
        damage(&launch("put", "'a', 4, 7"), &ending).says("expect::overrun", "past its end");
        damage(&launch("put", "'a', -1, 7"), &ending).says("expect::overrun", "at [-1]");
    }
}

#[test]
fn a_changed_input_fails_however_the_case_ends() {
    for ending in endings() {
        let outcome = damage(&launch("put_through_const", "'a', 2"), &ending);
        outcome.is("fail").says("expect::input_changed", "[2] expected 0, got -1");
    }
}

#[test]
fn a_grid_may_be_an_array_that_a_name_holds() {
    let step = "[[steps]]\nlaunch = 'say'\ngrid = 'shape'\nblock = 1\nargs = [1]\n";
    let rest = "[params]\nshape = [2, 3]\n[[expect]]\noutput = 'stdout'\nlines = { 'said 1' = 6 }";
    run(&with_kernels(&format!("{step}{rest}"))).is("pass");
}
