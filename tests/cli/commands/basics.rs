//! Choosing cases, exit codes, and what the commands print.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::ending::EXIT;
use crate::support::{Project, launch, with_kernels};

const HOLDS: &str = "buffers.a = { type = 'i32', len = 1, init = 1 }
expect = [{ buffer = 'a', equals = 1 }]\n";

fn mixed_suite() -> Project {
    let project = Project::new();
    project
        .write("bad.toml", "stpes = []")
        .write("fails.toml", HOLDS.replace("equals = 1", "equals = 2"))
        .write("passes.toml", format!("tags = ['quick']\nmatrix.n = [1, 2]\n{HOLDS}"))
        .write("skips.toml", format!("requires.backend = 'hip'\n{HOLDS}"));
    project
}

#[test]
fn the_exit_code_is_that_of_the_gravest_case() {
    let project = mixed_suite();
    for (arguments, exit) in [
        ("passes.toml skips.toml", 0),
        ("passes.toml fails.toml", 1),
        ("fails.toml bad.toml", 2),
        ("passes.toml missing.toml", 2),
        ("passes.toml --set m=1", 2),
        ("passes.toml --timeout 0s", 2),
        ("passes.toml --json passes.toml/report.json", 2),
        ("skips.toml", 4),
        ("passes.toml --tag slow", 4),
        ("--filter none", 4),
    ] {
        let arguments =
            Vec::from_iter(["run", "--backend", "cpu"].into_iter().chain(arguments.split(' ')));
        project.hipscen(&arguments).exits(exit);
    }
}

#[test]
fn the_report_has_each_case_once_and_in_order() {
    let outcome = mixed_suite().run(&[".", "passes.toml"]);
    let ids = Vec::from_iter(outcome.cases().iter().map(|case| case["id"].as_str().unwrap()));
    assert_eq!(ids, ["bad", "fails", "passes:n=1", "passes:n=2", "skips"]);
    assert_eq!(outcome.statuses(), ["invalid", "fail", "pass", "pass", "skip"]);
    let mismatch = &outcome.cases()[1]["diagnostics"][0];
    assert_eq!((&mismatch["file"], &mismatch["line"]), (&"fails.toml".into(), &2.into()));
}

#[test]
fn list_gives_the_chosen_ids() {
    let project = mixed_suite();
    for (choice, ids) in [
        (["--tag", "quick"], "passes:n=1\npasses:n=2\n"),
        (["--filter", "*n=2"], "passes:n=2\n"),
        (["--set", "n=1"], "fails\npasses:n=1\n"),
    ] {
        let listed =
            project.hipscen(&[&["list", "fails.toml", "passes.toml"], &choice[..]].concat());
        assert_eq!(listed.exits(0).stdout, ids);
    }
}

#[test]
fn check_and_plan_run_no_kernel() {
    let spec = with_kernels(&(launch("end_by", EXIT) + "error = 'assert'"));
    let project = Project::with_spec(&spec);
    project.hipscen(&["check"]).exits(0);
    assert!(project.hipscen(&["plan"]).exits(0).stdout.contains("launch end_by"));
}

#[test]
fn a_backend_that_cannot_be_used_says_why_once_and_cancels_every_case() {
    let spec =
        with_kernels(&format!("[matrix]\nn = [1, 2]\n{}error = 'assert'", launch("say", "1")));
    for (backend, variable) in [("hip", "HIPSCEN_HIP_LIBRARY"), ("cpu", "HIPSCEN_CXX")] {
        let outcome = Project::with_spec(&spec).env(variable, "/missing").run_on(backend, &[]);
        assert_eq!(outcome.exits(3).statuses(), ["cancelled"; 2]);
        let printed = outcome.printed();
        assert_eq!(printed.matches("hipscen::backend::").count(), 1, "{printed}");
    }
}

#[test]
fn a_spec_whose_name_is_not_utf8_is_invalid() {
    let project = Project::with_spec(HOLDS);
    std::fs::write(project.path("").join(OsStr::from_bytes(b"z\xff.toml")), HOLDS).unwrap();
    assert_eq!(project.run(&[]).says("spec::unreadable", "UTF-8").statuses(), ["pass", "invalid"]);
}

#[test]
fn control_characters_from_a_spec_never_reach_the_terminal() {
    let text = r#""x\u001b]0;title\u0007\r\u202e\nFORGED \" \\""#;
    let project = Project::with_spec(&format!(
        "description = {text}\nmatrix.n = [{text}]\nbuffers.a = {{ type = 'i32', len = 1 }}
        steps = [{{ fill = 'a', value = 1, stream = {text} }}]
        expect = [{{ output = 'stdout', equals = {text} }}] # \u{202e}"
    ))
    .env("CLICOLOR_FORCE", 1);
    project.write("raw.toml", "a = '\x1b]0;title\x07 \r'");
    for command in ["run --backend cpu", "check", "list", "plan", "plan --format dot"] {
        let mut command = project.command(&Vec::from_iter(command.split(' ')));
        let output = command.env_remove("NO_COLOR").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("FORGED"), "{printed}");
        for command in ["\x1b]", "\x07", "\r", "\u{202e}", "\nFORGED"] {
            assert!(!printed.contains(command), "{command:?} in {printed}");
        }
    }
    let dot = project.hipscen(&["plan", "--format", "dot", "spec.toml"]).stdout;
    let bare = dot.replace("\\\\", "").replace("\\\"", "");
    assert!(bare.lines().all(|line| line.matches('"').count() % 2 == 0), "{dot}");
}
