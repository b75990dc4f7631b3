//! `hipscen::test_main`, as cargo and nextest drive it.
//!
//! With `HIPSCEN_TEST_SUITE` set this program calls `test_main`, and otherwise it tests itself.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as its body does")]

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

const SUITE: &str = "HIPSCEN_TEST_SUITE";

/// Runs `test_main` on `path`, and returns its exit code and output. The folder `specs` has a pass,
/// a failure and a skip. `flags` are hipscen's, and `arguments` the test harness's.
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
fn assert_ends((exit, output): (i32, String), code: i32, texts: &[&str]) {
    assert_eq!(exit, code, "{output}");
    texts.iter().for_each(|text| assert!(output.contains(text), "{text:?} is not in {output}"));
}

fn each_case_is_a_test() {
    let texts = ["1 passed; 1 failed; 1 ignored", "specs/worker.toml:3", "rerun: "];
    assert_ends(suite("specs", "", &[]), 1, &texts);
    assert_ends(suite("specs", "", &["worker"]), 1, &["1 passed; 1 failed; 0 ignored"]);
}

fn nextest_can_list_the_cases_and_run_one() {
    let listed = "specs/gpu: test\nspecs/worker:n=1: test\nspecs/worker:n=2: test\n";
    assert_eq!(suite("specs", "", &["--list", "--format", "terse"]), (0, listed.to_owned()));
    assert_ends(
        suite("specs", "", &["--exact", "specs/worker:n=1", "--nocapture"]),
        0,
        &["1 passed"],
    );
}

fn a_skip_is_no_pass() {
    assert_ends(
        suite("specs/gpu.toml", "", &[]),
        4,
        &["0 passed; 0 failed; 1 ignored", "nothing ran"],
    );
    assert_ends(suite("specs/gpu.toml", "--allow-empty", &[]), 0, &["1 ignored"]);
    assert_ends(suite("specs", "", &["--exact", "specs/gpu", "--nocapture"]), 4, &["nothing ran"]);
    assert_ends(suite("specs", "", &["--exact", "specs/gpu", "--ignored"]), 4, &["nothing ran"]);
    let ignored = |flags| suite("specs", flags, &["--list", "--format", "terse", "--ignored"]);
    assert_eq!(ignored(""), (0, "specs/gpu: test\n".to_owned()));
    assert_eq!(ignored("--deny-skips"), (0, String::new()));
}

fn hipscen_flags_apply_or_are_refused() {
    assert_ends(suite("specs", "--deny-skips", &["gpu"]), 1, &["skips are denied"]);
    assert_ends(suite("specs", "--json report.json", &[]), 2, &["cannot use HIPSCEN_FLAGS"]);
    assert_ends(suite("specs", "--nonsense", &[]), 2, &["cannot use HIPSCEN_FLAGS"]);
}

fn a_wrong_path_is_no_pass() {
    assert_ends(suite("missing", "", &[]), 2, &["missing"]);
    assert_ends(suite("empty", "", &[]), 2, &["no case"]);
}

fn main() -> ExitCode {
    if let Some(path) = std::env::var_os(SUITE) {
        return hipscen::test_main([path]);
    }
    let tests: [(&str, fn()); 5] = [
        ("each_case_is_a_test", each_case_is_a_test),
        ("nextest_can_list_the_cases_and_run_one", nextest_can_list_the_cases_and_run_one),
        ("a_skip_is_no_pass", a_skip_is_no_pass),
        ("hipscen_flags_apply_or_are_refused", hipscen_flags_apply_or_are_refused),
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
