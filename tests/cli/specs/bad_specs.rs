//! The mistakes in `tests/bad`: `hipscen check NAME.toml` must print `NAME.stderr`.
//!
//! `HIPSCEN_UPDATE_SNAPSHOTS=1` rewrites the snapshots. Read the difference before you commit it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regex::Regex;

use crate::support::{Project, repository};

const UPDATE: &str = "HIPSCEN_UPDATE_SNAPSHOTS";

fn folder() -> PathBuf {
    repository().join("tests/bad")
}

fn file_names() -> impl Iterator<Item = String> {
    folder().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
}

/// The names of the files that end in `suffix`, without it. Fragments, such as `_a.toml`, are not
/// among them.
fn names_ending(suffix: &str) -> BTreeSet<String> {
    let names = file_names().filter(|name| !name.starts_with('_'));
    names.filter_map(|name| Some(name.strip_suffix(suffix)?.to_owned())).collect()
}

/// The output of `hipscen check`, without the status lines, which hold times and name the compiler.
fn check_output(project: &Project, name: &str, status_lines: &Regex) -> String {
    let outcome = project.hipscen(&["check", &format!("{name}.toml")]);
    let printed = outcome.printed();
    let lines = printed.lines().filter(|line| !status_lines.is_match(line));
    let text = Vec::from_iter(lines.map(str::trim_end)).join("\n");
    outcome.exits(if text.contains("\n  × ") { 2 } else { 0 });
    format!("{}\n", text.trim())
}

#[test]
fn each_bad_spec_prints_its_snapshot() {
    let project = Project::new();
    for name in file_names() {
        project.write(&name, std::fs::read(folder().join(&name)).unwrap());
    }
    let status_lines =
        Regex::new(r"^Checking |^ *(IN)?VALID \[|^1 (in)?valid|^Not checked: ").unwrap();
    let mut faults = Vec::new();
    for name in names_ending(".toml") {
        let said = check_output(&project, &name, &status_lines);
        let snapshot = folder().join(format!("{name}.stderr"));
        let count = |part: &str| said.matches(part).count();
        let findings = count("\n  × ") + count("\n  ⚠ ");
        let places = count("╭─[") + count("│ at ");
        if findings == 0 || places < findings || count("\n  help: ") < findings {
            faults.push(format!("{name} must say what is wrong, where, and what to do:\n{said}"));
        } else if said.contains(project.path("").to_str().unwrap()) {
            faults.push(format!("{name} names a file by its full path:\n{said}"));
        } else if std::env::var_os(UPDATE).is_some() {
            std::fs::write(snapshot, said).unwrap();
        } else {
            let before = std::fs::read_to_string(snapshot).unwrap_or_default();
            if said != before {
                faults.push(format!("{name} said:\n{before}\nand now says:\n{said}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}\n{UPDATE}=1 accepts a change", faults.join("\n"));
}

#[test]
fn each_snapshot_has_a_spec() {
    let specs = names_ending(".toml");
    assert!(specs.len() >= 60, "there are only {} bad specs", specs.len());
    let snapshots = names_ending(".stderr");
    let orphans = Vec::from_iter(snapshots.difference(&specs));
    assert!(orphans.is_empty(), "these snapshots have no spec: {orphans:?}");
}
