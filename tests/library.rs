//! `hipscen::test_main`, as cargo and nextest drive it. This program is the suite that it tests too.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as its body does")]

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

const SUITE: &str = "HIPSCEN_TEST_SUITE";

/// The exit code and the output of a suite with a pass, a failure and a skip, in `specs`.
fn suite(path: &str, flags: &str, arguments: &[&str]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("specs")).unwrap();
    std::fs::create_dir(folder.path().join("empty")).unwrap();
    write("specs/worker.toml", "matrix.n = [1, 2]\n[[expect]]\nthat = 'n == 1'");
    write("specs/gpu.toml", "requires.backend = 'hip'\n[[expect]]\nthat = true");
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.current_dir(&folder).env(SUITE, path).env("NO_COLOR", "1").args(arguments);
    let output = command.env("HIPSCEN_FLAGS", format!("--backend cpu {flags}")).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[track_caller]
fn ends((exit, output): (i32, String), code: i32, texts: &[&str]) {
    assert_eq!(exit, code, "{output}");
    texts.iter().for_each(|text| assert!(output.contains(text), "{text:?} is not in {output}"));
}

fn each_case_is_a_test() {
    let texts = ["1 passed; 1 failed; 1 ignored", "specs/worker.toml:3", "rerun: "];
    ends(suite("specs", "", &[]), 1, &texts);
    ends(suite("specs", "", &["worker"]), 1, &["1 passed; 1 failed; 0 ignored"]);
}

fn nextest_can_list_them_and_run_one() {
    let listed = "specs/gpu: test\nspecs/worker:n=1: test\nspecs/worker:n=2: test\n";
    assert_eq!(suite("specs", "", &["--list", "--format", "terse"]), (0, listed.to_owned()));
    ends(suite("specs", "", &["--exact", "specs/worker:n=1", "--nocapture"]), 0, &["1 passed"]);
}

fn a_skip_is_no_pass() {
    ends(suite("specs/gpu.toml", "", &[]), 4, &["0 passed; 0 failed; 1 ignored", "nothing ran"]);
    ends(suite("specs/gpu.toml", "--allow-empty", &[]), 0, &["1 ignored"]);
    ends(suite("specs", "", &["--exact", "specs/gpu", "--nocapture"]), 4, &["nothing ran"]);
    ends(suite("specs", "", &["--exact", "specs/gpu", "--ignored"]), 4, &["nothing ran"]);
    let ignored = |flags| suite("specs", flags, &["--list", "--format", "terse", "--ignored"]);
    assert_eq!(ignored(""), (0, "specs/gpu: test\n".to_owned()));
    assert_eq!(ignored("--deny-skips"), (0, String::new()));
}

fn flags_apply_or_are_refused() {
    ends(suite("specs", "--deny-skips", &["gpu"]), 1, &["skips are denied"]);
    ends(suite("specs", "--json report.json", &[]), 2, &["cannot use HIPSCEN_FLAGS"]);
    ends(suite("specs", "--nonsense", &[]), 2, &["cannot use HIPSCEN_FLAGS"]);
}

fn a_wrong_path_is_no_pass() {
    ends(suite("missing", "", &[]), 2, &["missing"]);
    ends(suite("empty", "", &[]), 2, &["no case"]);
}

fn main() -> ExitCode {
    if let Some(path) = std::env::var_os(SUITE) {
        return hipscen::test_main([path]);
    }
    let tests: [(&str, fn()); 5] = [
        ("each_case_is_a_test", each_case_is_a_test),
        ("nextest_can_list_them_and_run_one", nextest_can_list_them_and_run_one),
        ("a_skip_is_no_pass", a_skip_is_no_pass),
        ("flags_apply_or_are_refused", flags_apply_or_are_refused),
        ("a_wrong_path_is_no_pass", a_wrong_path_is_no_pass),
    ];
    let trials = tests.map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit_code()
}
