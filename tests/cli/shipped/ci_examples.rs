//! The files in `examples/ci`, each under its own ecosystem's tool.

use std::path::Path;
use std::process::Command;

use crate::support::{Project, asserting, repository, shipped};

/// Whether it succeeded, and what it printed. `hipscen` is on its `PATH`.
fn tool(project: &Project, command: &[&str]) -> (bool, String) {
    let folder = Path::new(env!("CARGO_BIN_EXE_hipscen")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut tool = Command::new(command[0]);
    let output =
        tool.args(&command[1..]).current_dir(project.path("")).env("PATH", path).output().unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
    )
}

/// One spec passes, one is skipped and one fails.
fn specs() -> Project {
    let project = Project::new();
    project.write("specs/passes.toml", asserting("", "true")).write("specs/_fragment.toml", "");
    project.write("specs/skips.toml", asserting("[requires]\nwhen = false", "true"));
    project.write("specs/deep/fails.toml", asserting("", "false")).write("specs/a.known.toml", "");
    project
}

#[test]
#[ignore = "needs actionlint, check-jsonschema and kubernetes-validate"]
fn the_pipelines_are_valid() {
    for (command, file) in [
        (&["actionlint", "-ignore", "label \"(hip|cuda)\" is unknown"][..], "github-actions.yml"),
        (&["check-jsonschema", "--builtin-schema", "vendor.gitlab-ci"], "gitlab-ci.yml"),
        (&["kubernetes-validate", "--strict"], "kubernetes-job.yaml"),
    ] {
        let (is_valid, printed) =
            tool(&Project::new(), &[command, &[&shipped(&format!("examples/ci/{file}"))]].concat());
        assert!(is_valid, "{file}: {printed}");
    }
}

#[test]
#[ignore = "needs CMake"]
fn ctest_runs_each_spec() {
    let project = specs();
    let folder = format!("-DHIPSCEN_SPECS={}", project.path("specs").display());
    let configured =
        tool(&project, &["cmake", "-S", &shipped("examples/ci/ctest"), "-B", "build", &folder]);
    assert!(configured.0, "{}", configured.1);
    let (passed, printed) = tool(&project, &["ctest", "--test-dir", "build"]);
    let lines = ["1 tests failed out of 3", "skips (Skipped)", "deep/fails (Failed)"];
    assert!(!passed && lines.iter().all(|line| printed.contains(line)), "{printed}");
}

#[test]
#[ignore = "needs lit"]
fn lit_runs_each_spec() {
    let project = specs();
    for file in ["lit.cfg", "hipscen_format.py"] {
        project.write(
            &format!("specs/{file}"),
            std::fs::read(repository().join("examples/ci/lit").join(file)).unwrap(),
        );
    }
    let (passed, printed) = tool(&project, &["lit", "--show-all", "--workers=2", "specs"]);
    let lines = [
        "Total Discovered Tests: 3",
        "PASS: hipscen :: passes",
        "UNSUPPORTED: hipscen :: skips",
        "FAIL: hipscen :: deep/fails",
    ];
    assert!(!passed && lines.iter().all(|line| printed.contains(line)), "{printed}");
}

#[test]
fn the_fleet_file_makes_a_script_for_each_pool() {
    let outcome = Project::new().hipscen(&[
        "fleet",
        "run",
        &shipped("examples/ci/lab.fleet.toml"),
        "--dry-run",
    ]);
    outcome
        .exits(0)
        .prints("--partition=amd --gres=gpu:8")
        .prints("--pool=h100")
        .prints("mi300.known.toml");
}
