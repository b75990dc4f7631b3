//! Known failures, retries, repeats, and what makes a run fail.

use crate::support::{Outcome, Project, asserting, shell};

const MISMATCH: &str =
    "[buffers]\na = { type = 'i32', len = 1, init = 1 }\n[[expect]]\nbuffer = 'a'\nequals = 2\n";
const SKIPPED: &str = "[requires]\nbackend = 'gpu'\n[[expect]]\nthat = true\n";

/// An entry of known failures that matches `spec.toml`, with these further keys.
fn entry(keys: &str) -> String {
    format!("[[known]]\ncases = 'sp*'\nreason = 'the reason'\n{keys}\n")
}

fn with_known(project: &Project, entries: &[&str], arguments: &[&str]) -> Outcome {
    project.write("a.known.toml", String::from_iter(entries.iter().map(|keys| entry(keys))));
    project.run(&[&["--known", "a.known.toml"], arguments].concat())
}

/// A case whose attempts exit with these codes in turn, and then with 0. A 9 kills its worker.
fn exiting(codes: &str) -> Project {
    let project = Project::with_spec(&shell(
        "echo >> '${here}/tries'; code=$(sed -n $(wc -l < '${here}/tries')p '${here}/codes'); \
         [ \"$code\" = 9 ] && kill -ABRT $PPID; exit $((code + 0))",
    ));
    project.write("codes", codes.replace(' ', "\n"));
    project
}

fn attempts(outcome: &Outcome) -> u64 {
    outcome.cases()[0]["attempts"].as_u64().unwrap()
}

#[test]
fn a_known_failure_excuses_only_the_failure_that_it_names() {
    let project = Project::with_spec(MISMATCH);
    for (keys, status) in [
        ("outcome = 'fail'", "xfail"),
        ("outcome = 'fail'\nmessage = 'expect::mismatch'", "xfail"),
        ("outcome = 'fail'\nmessage = 'expected 2, got 1'", "xfail"),
        ("outcome = 'fail'\nmessage = 'got 3'", "fail"),
        ("outcome = 'fail'\nmessage = 'hipscen::expect::mismatch'", "xfail"),
        // These texts are only in the help line, or in the prefix that all codes share.
        ("outcome = 'fail'\nmessage = 'kernel'", "fail"),
        ("outcome = 'fail'\nmessage = 'hip'", "fail"),
        ("outcome = 'fail'\nmessage = 'hipscen::'", "fail"),
        ("outcome = 'fail'\nmessage = '::'", "fail"),
        ("outcome = 'timeout'", "fail"),
        ("outcome = 'crash'", "fail"),
        ("outcome = 'flaky'", "fail"),
        ("outcome = 'skip'", "skip"),
        (
            "outcome = 'fail'\nwhen = \"backend == 'cpu' && device.warp_size == 64 && devices == 2\"",
            "xfail",
        ),
        (
            "outcome = 'fail'\nwhen = \"backend == 'hip' && runtime.version < version('7.0')\"",
            "fail",
        ),
        ("outcome = 'fail'\nwhen = 'device.pci_bus_id == 3'", "fail"),
    ] {
        assert_eq!(with_known(&project, &[keys], &[]).is(status).cases().len(), 1, "{keys}");
    }
}

#[test]
fn a_case_fails_as_known_only_if_each_of_its_errors_is_listed() {
    let project = Project::with_spec(&asserting(MISMATCH, "a[0] == 3"));
    let [one, other] =
        ["mismatch", "a[0] is 1"].map(|text| format!("outcome = 'fail'\nmessage = '{text}'"));
    with_known(&project, &[&one], &[]).is("fail").says("known::other", "the reason");
    project.write("b.known.toml", entry(&other));
    with_known(&project, &[&one], &["--known", "b.known.toml"])
        .is("xfail")
        .says("known::xfail", "b.known.toml:2");
}

#[test]
fn a_pass_is_unexpected_and_an_invalid_spec_is_never_excused() {
    with_known(&exiting(""), &["outcome = 'fail'"], &[])
        .is("xpass")
        .says("known::xpass", "the reason");
    with_known(&exiting(""), &["outcome = 'flaky'"], &[]).is("pass");
    with_known(&Project::with_spec(&asserting("", "nothing")), &["outcome = 'fail'"], &[])
        .is("invalid");
    with_known(&exiting(""), &["outcome = 'fail'"], &["--wrapper", "false"]).is("fail");
    with_known(&Project::with_spec("not toml"), &["outcome = 'skip'"], &[]).is("invalid");
}

#[test]
fn a_known_skip_runs_nothing_and_hides_no_mistake() {
    let project = exiting("");
    with_known(&project, &["outcome = 'skip'"], &[]).is("skip").says("skip::known", "the reason");
    assert!(!project.path("tries").exists());
    for spec in [MISMATCH.replace("= 'a'", "= 'b'"), MISMATCH.replace("= 'a'", "= 'a[0..2]'")] {
        with_known(&Project::with_spec(&spec), &["outcome = 'skip'"], &[]).is("invalid");
    }
}

#[test]
fn a_known_skip_hides_no_misspelt_path() {
    for tables in [
        "buffers.x = { type = 'u8', init.file = 'absent.npy' }",
        "modules.m.binary = 'absent.hsaco'",
        "modules.m.source = 'absent.hip'",
    ] {
        let project = Project::with_spec(&asserting(tables, "true"));
        with_known(&project, &["outcome = 'skip'"], &[]).is("invalid");
    }
}

#[test]
fn mistakes_in_a_known_file_are_shown_on_their_lines() {
    let project = exiting("");
    for (keys, complaint) in [
        ("outcome = 'fial'", "did you mean `fail`"),
        ("outcome = 'fail'\nmesage = 'x'", "unknown key `mesage`"),
        ("outcome = 'fail'\nmessage = ''", "`message` is empty"),
        ("outcome = 'skip'\nmessage = 'x'", "no failure to match"),
        ("outcome = 'fail'\nwhen = 'bakend == 1'", "did you mean `backend`"),
        ("outcome = 'skip'\nwhen = \"backend != 'CPU'\"", "`backend` is never 'CPU'"),
        ("", "needs `outcome`"),
    ] {
        with_known(&project, &[keys], &[]).exits(2).prints(complaint).prints("a.known.toml:");
    }
    project.run(&["--known", "none.toml"]).exits(2).prints("cannot read none.toml");
    project.write("a.known.toml", entry("outcome = 'fail'").replace("sp*", "gone"));
    project.run(&["--known", "a.known.toml"]).is("pass").prints("`gone` matches no case");
}

#[test]
fn a_retry_that_passes_is_flaky_and_keeps_the_failure() {
    let outcome = exiting("3 4").run(&["--retries", "5"]);
    assert_eq!(attempts(outcome.is("flaky").says("expect::exit", "exited with 3")), 3);
    assert_eq!(attempts(exiting("3 4").run(&["--retries", "1"]).is("fail")), 2);
    with_known(&exiting("3 3"), &["outcome = 'flaky'\nmessage = 'with 3'"], &[]).is("flaky");
    with_known(&exiting("4"), &["outcome = 'flaky'\nmessage = 'with 3'"], &[]).is("fail");
    // The second attempt fails as known, which must not hide the crash of the first.
    with_known(&exiting("9 3"), &["outcome = 'fail'"], &["--retries", "1"]).is("crash");
}

#[test]
fn a_repeat_ends_at_its_first_failure() {
    assert_eq!(attempts(exiting("").run(&["--repeat", "4"]).is("pass")), 4);
    let outcome = exiting("0 0 1").run(&["--repeat", "9"]);
    assert_eq!(attempts(outcome.is("fail").says("run::repeat", "repeat 3 of 9")), 3);
    with_known(&exiting("1 1"), &["outcome = 'fail'"], &["--repeat", "3"]).is("xpass");
}

#[test]
fn fail_fast_cancels_the_rest() {
    let project = Project::with_spec(&asserting("[matrix]\nn = [0, 1, 2, 3]", "n != 1"));
    let outcome = project.run(&["--fail-fast", "--jobs", "1"]);
    assert_eq!(outcome.exits(1).statuses(), ["pass", "fail", "cancelled", "cancelled"]);
}

#[test]
fn skips_can_be_denied_and_an_empty_run_allowed() {
    let project = Project::with_spec(SKIPPED);
    project.run(&[]).exits(4);
    project.run(&["--allow-empty"]).exits(0);
    project.run(&["--allow-empty", "--filter", "none"]).exits(0);
    project.run(&["--allow-empty", "--deny-skips"]).exits(1).says("skip::denied", "denied");
    project.hipscen(&["report", "report.json"]).exits(1);
    with_known(&project, &["outcome = 'skip'"], &["--allow-empty", "--deny-skips"]).exits(0);
}
