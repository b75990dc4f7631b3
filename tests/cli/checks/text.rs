//! Expectations on what kernels print.

use crate::support::ending::{ASSERT, MEMORY_FAULT};
use crate::support::{Project, launch, run, with_kernels};

#[test]
fn each_text_check_passes_and_fails() {
    let says = |n: &str| launch("say", n) + "stream = 's'\n";
    let steps = says("1") + "id = 'first'\n" + &says("2") + &says("2");
    for (check, status) in [
        (r#"equals = "said 1\nsaid 2\nsaid 2\n""#, "pass"),
        (r#"equals = "said 1\nsaid 2\nsaid 2""#, "fail"),
        (r#"equals = "said 1\n""#, "fail"),
        ("equals = \"said 1\\n\"\nafter = 'first'", "pass"),
        ("equals = ''", "fail"),
        ("lines = { 'said 2' = 2, 'said 1' = 1 }", "pass"),
        ("lines = { 'said 2' = 2 }", "fail"),
        ("lines = { 'said 2' = 2 }\nothers = true", "pass"),
        ("lines = { 'said 2' = 1 }\nothers = true", "fail"),
        ("lines = { 'said 2 ' = 2 }\nothers = true", "fail"),
        ("lines = {}\nothers = true", "invalid"),
        ("in_order = ['said {{[0-9]}}', '2', '2']", "pass"),
        ("in_order = ['2', '1']", "fail"),
        ("in_order = ['1', '1']", "fail"),
        ("in_order = ['said .']", "fail"),
        ("in_order = ['2']\nafter = 'first'", "fail"),
        ("in_order = []", "invalid"),
        ("absent = ['3', 'said  1']", "pass"),
        ("absent = ['3', '{{2$}}']", "fail"),
        ("", "invalid"),
    ] {
        run(&with_kernels(&format!("{steps}[[expect]]\noutput = 'stdout'\n{check}"))).is(status);
    }
}

#[test]
fn text_is_judged_after_a_fault_and_none_is_lost() {
    for words in ["last words", "through the C library"] {
        let step = launch("end_by", MEMORY_FAULT) + "error = 'memory_fault'\n";
        run(&with_kernels(&format!("{step}[[expect]]\noutput = 'stdout'\nabsent = ['{words}']")))
            .is("fail")
            .says("expect::text", "must be absent");
    }
}

#[test]
fn an_asserts_message_is_on_stderr_and_both_keeps_the_order_of_the_two_streams() {
    for (channel, patterns, status) in [
        ("stderr", "'way == 0'", "pass"),
        ("stdout", "'way == 0'", "fail"),
        ("stderr", "'last words'", "fail"),
        ("both", "'last words', 'way == 0'", "pass"),
    ] {
        let step = launch("end_by", ASSERT) + "error = 'assert'\n";
        let check = format!("[[expect]]\noutput = '{channel}'\nin_order = [{patterns}]");
        run(&with_kernels(&(step + &check))).is(status);
    }
}

#[test]
fn no_case_sees_what_another_printed() {
    let spec = with_kernels(&format!(
        "[matrix]\nn = [1, 2]\nchannel = ['both', 'stdout']\n{}
        [[expect]]\noutput = '${{channel}}'\nequals = \"said ${{n}}\\n\"",
        launch("say", "'n'")
    ));
    Project::with_spec(&spec).run(&["--jobs", "1"]).is("pass");
}

#[test]
fn host_objects_beside_a_kernel_print_nothing() {
    let code =
        r#"struct S { S() { printf("a"); } ~S() { printf("b"); } } s; __global__ void k() {}"#;
    let check = "[[expect]]\noutput = 'stdout'\nequals = ''";
    run(&format!("modules.m.code = '{code}'\n{}{check}", launch("k", ""))).is("pass");
}
