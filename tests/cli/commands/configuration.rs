//! A suite's defaults in `hipscen.toml`.

use crate::support::{Outcome, Project, asserting};

fn suite(configuration: &str) -> Project {
    let project = Project::new();
    project.write("suite/hipscen.toml", configuration).write("suite/other.toml", "not a spec");
    project.write("suite/specs/good.toml", asserting("", "true"));
    project.write("suite/specs/deep/bad.toml", asserting("", "false"));
    project.write(
        "suite/here.known.toml",
        "[[known]]\ncases = 'specs/deep/bad'\noutcome = 'fail'\nreason = 'r'",
    );
    project
}

/// The exit code and the output of `hipscen`, started in `folder`.
fn run_in(project: &Project, folder: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let outcome = Outcome::of(project.command(arguments).current_dir(project.path(folder)));
    (outcome.exit, outcome.printed())
}

#[test]
fn ids_and_defaults_are_the_same_from_any_folder() {
    let project = suite("specs = ['specs']\nbackend = 'cpu'\nknown = ['here.known.toml']");
    assert_eq!(run_in(&project, "suite", &["list"]).1, "specs/deep/bad\nspecs/good\n");
    for (folder, path) in
        [("suite/specs/deep", "."), ("suite/specs", "deep"), ("", "suite/specs/deep")]
    {
        assert_eq!(run_in(&project, folder, &["list", path]).1, "specs/deep/bad\n");
        let (exit, printed) = run_in(&project, folder, &["run", path]);
        assert!(exit == Some(0) && printed.contains("XFAIL"), "{printed}");
    }
}

#[test]
fn a_flag_overrides_the_configuration() {
    let project = suite("specs = 'specs'\nbackend = 'cpu'\nallow_empty = true");
    assert_eq!(run_in(&project, "suite", &["run", "--tag=x"]).0, Some(0));
    assert_eq!(run_in(&project, "suite", &["run", "--tag=x", "--allow-empty=false"]).0, Some(4));
}

#[test]
fn a_mistake_in_the_configuration_stops_the_run() {
    for (text, complaint) in [
        ("retrys = 1", "did you mean `retries`"),
        ("jobs = 0", "cannot be 0"),
        ("version = 2", "version 2"),
    ] {
        let (exit, printed) = run_in(&suite(text), "suite", &["run"]);
        assert!(exit == Some(2) && printed.contains(complaint), "{printed}");
    }
}
