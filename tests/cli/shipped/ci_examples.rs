//! The files in `examples/ci`, each under its own ecosystem's tool.

use crate::support::{Project, asserting, in_repository, repository};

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
fn the_github_gitlab_and_kubernetes_files_are_valid() {
    for (command, file) in [
        (&["actionlint", "-ignore", "label \"(hip|cuda)\" is unknown"][..], "github-actions.yml"),
        (&["check-jsonschema", "--builtin-schema", "vendor.gitlab-ci"], "gitlab-ci.yml"),
        (&["kubernetes-validate", "--strict"], "kubernetes-job.yaml"),
    ] {
        let file = in_repository(&format!("examples/ci/{file}"));
        Project::new().tool(command[0], &[&command[1..], &[&file]].concat()).exits(0);
    }
}

#[test]
#[ignore = "needs CMake"]
fn ctest_runs_each_spec() {
    let project = specs();
    let folder = format!("-DHIPSCEN_SPECS={}", project.path("specs").display());
    project
        .tool("cmake", &["-S", &in_repository("examples/ci/ctest"), "-B", "build", &folder])
        .exits(0);
    let outcome = project.tool("ctest", &["--test-dir", "build"]);
    assert_ne!(outcome.exit, Some(0));
    for line in ["1 tests failed out of 3", "skips (Skipped)", "deep/fails (Failed)"] {
        outcome.prints(line);
    }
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
    (project.tool("lit", &["--show-all", "--workers=2", "specs"]).exits(1))
        .prints("Total Discovered Tests: 3")
        .prints("PASS: hipscen :: passes")
        .prints("UNSUPPORTED: hipscen :: skips")
        .prints("FAIL: hipscen :: deep/fails");
}

#[test]
fn the_fleet_file_makes_a_script_for_each_pool() {
    let outcome = Project::new().hipscen(&[
        "fleet",
        "run",
        &in_repository("examples/ci/lab.fleet.toml"),
        "--dry-run",
    ]);
    outcome
        .exits(0)
        .prints("--partition=amd --gres=gpu:8")
        .prints("--pool=h100")
        .prints("mi300.known.toml");
}
