//! What the release 08110a0 stored still opens. `README.md` says how its files were made.

use std::fs;

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Outcome, Project, repository};

/// Each case of `specs/verdicts`, its status under `listed.known.toml`, and a diagnostic's code.
const VERDICTS: [(&str, &str, Option<&str>); 12] = [
    ("crash", "crash", Some("run::crash")),
    ("fault", "fail", Some("device::assert")),
    ("flaky", "flaky", Some("expect::exit")),
    ("hang", "timeout", Some("run::timeout")),
    ("invalid", "invalid", Some("spec::unknown_key")),
    ("listed:as=fail", "xpass", Some("known::xpass")),
    ("listed:as=skip", "skip", Some("skip::known")),
    ("mismatch:known=false", "fail", Some("expect::mismatch")),
    ("mismatch:known=true", "xfail", Some("known::xfail")),
    ("passes:n=2", "pass", None),
    ("passes:n=3", "pass", None),
    ("skipped", "skip", Some("skip::backend")),
];

/// A scratch copy of the release's folder.
fn released() -> Project {
    let (project, folder) = (Project::new(), repository().join("tests/cli/stored/08110a0"));
    for entry in WalkDir::new(&folder).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&folder).unwrap().to_str().unwrap();
            project.write(name, fs::read(entry.path()).unwrap());
        }
    }
    project
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
fn assert_has_the_verdicts(report: &Value) {
    assert_eq!(list(&report["cases"]).len(), VERDICTS.len());
    for (case, (name, status, code)) in list(&report["cases"]).iter().zip(VERDICTS) {
        assert_eq!(case["id"], format!("specs/verdicts/{name}"));
        assert_eq!(case["status"], status, "{case:#}");
        let has = |code| {
            list(&case["diagnostics"]).iter().any(|it| it["code"] == format!("hipscen::{code}"))
        };
        assert!(code.is_none_or(has), "{case:#}");
    }
}

/// Every value in `old` is at the same place in `new`, whose objects may have more keys.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value, place: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in old {
                assert!(new.contains_key(key), "{place}.{key} is lost");
                assert_keeps(value, &new[key], &format!("{place}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_keeps(old, new, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(old, new, "{place}"),
    }
}

#[test]
fn a_released_report_is_shown_with_every_status() {
    let outcome = released().hipscen(&["report", "report.json"]);
    outcome.exits(2);
    for (name, status, _) in VERDICTS {
        let count = VERDICTS.iter().filter(|(_, other, _)| *other == status).count();
        outcome.prints(&format!("{count} {status}"));
        if !["pass", "skip", "flaky", "xfail"].contains(&status) {
            outcome.prints(&format!("specs/verdicts/{name}"));
        }
    }
}

#[test]
fn a_released_report_loses_no_field_when_it_is_written_again() {
    let project = released();
    project.hipscen(&["report", "report.json", "--json=again.json"]).exits(2);
    let (old, new) = (project.json("report.json"), project.json("again.json"));
    assert_has_the_verdicts(&new);
    for key in ["runs", "diagnostics", "cases"] {
        assert_keeps(&old[key], &new[key], key);
    }
}

#[test]
fn a_released_report_converts_to_junit_html_and_markdown() {
    let project = released();
    let formats = ["--junit=r.xml", "--html=r.html", "--markdown=r.md"];
    project.hipscen(&[&["report", "report.json"], &formats[..]].concat()).exits(2);
    let [junit, html, markdown] = ["r.xml", "r.html", "r.md"].map(|name| project.read(name));
    assert_eq!(junit.matches("<testcase ").count(), VERDICTS.len());
    for (name, ..) in VERDICTS {
        assert!(junit.contains(name) && html.contains(name), "{name}");
    }
    for text in ["last words", "timed out after 1s", "stpes", "[2] expected 2, got 1"] {
        assert!([&junit, &html, &markdown].iter().all(|it| it.contains(text)), "{text}");
    }
}

#[test]
fn a_released_shard_merges_with_a_new_one() {
    let project = released();
    project.hipscen(&["report", "shard_1.json"]).exits(1).prints("lacks shard 2/2");
    project.run(&["specs/verdicts/passes.toml", "--shard=2/2"]).is("pass");
    project.hipscen(&["report", "shard_1.json", "report.json"]).exits(0).prints("cpu: 2 pass");
}

#[test]
fn a_released_report_is_a_baseline() {
    let project = released();
    fs::rename(project.path("report.json"), project.path("old.json")).unwrap();
    project.run(&["specs/verdicts/listed.toml"]).is("pass");
    let outcome = project.hipscen(&["report", "report.json", "--baseline=old.json"]);
    outcome.exits(0).prints("specs/verdicts/listed:as=fail: xpass").prints("Removed (10)");
}

#[test]
fn a_released_journal_gives_the_cases_that_finished() {
    released().hipscen(&["report", "killed.json"]).exits(1).prints("cpu: 1 pass, 2 cancelled");
}

/// The run also has to recognise the release's `report.json` as a report, in order to replace it.
#[test]
fn released_specs_and_known_failures_give_the_verdicts_that_they_did() {
    let project = released();
    let outcome = project.run(&["specs/verdicts", "--known=listed.known.toml"]);
    assert_ne!(outcome.exits(2).report, released().json("report.json"));
    assert_has_the_verdicts(&outcome.report);
}

#[test]
fn released_snapshots_are_compared_and_can_be_recorded_again() {
    let project = released();
    let run = |flags: &[&str]| project.run(&[&["specs/snapshot.toml"], flags].concat());
    assert_eq!(run(&[]).is("pass").cases().len(), 6);
    run(&["--set=step=0"]).is("fail").says("expect::mismatch", "[3] expected 3, got 0");
    run(&["--set=step=0", "--bless"]).is("pass").prints("Recorded 6 snapshots");
}

/// Runs one spec of `specs/compiled` from the release's built suite, with no compiler.
fn run_built(project: Project, name: &str) -> Outcome {
    project.without_compilers().run(&[&format!("specs/compiled/{name}.toml"), "--built=built"])
}

#[test]
fn a_released_suites_cpu_modules_run_on_x86_64_and_are_refused_elsewhere() {
    for (name, status) in
        [("cpu", "pass"), ("counted", "pass"), ("rejected", "pass"), ("unsupported", "skip")]
    {
        let outcome = run_built(released(), name);
        if cfg!(target_arch = "x86_64") {
            outcome.is(status);
        } else {
            outcome.is("invalid").says("kernel::not_built", "");
        }
    }
}

#[test]
fn a_released_suites_gpu_module_gives_its_assembly() {
    run_built(released(), "gpu").is("pass");
}

#[test]
fn a_released_suite_is_refused_once_a_header_changes() {
    let project = released();
    project.write("specs/compiled/scale.h", "#define SCALE 4\n");
    run_built(project, "cpu").is("invalid").says("kernel::not_built", "scale.h");
}
