//! Runs a table of small specs at once, and reports every row with the wrong result.

use serde_json::Value;

use super::Project;

/// Runs each spec with `common` after it, and fails with every row that `is_right` rejects.
/// `is_right` is given the row's index, its whole text, and one of its cases from the report.
#[track_caller]
fn each_row(common: &str, specs: &[&str], is_right: impl Fn(usize, &str, &Value) -> bool) {
    let project = Project::new();
    let texts: Vec<String> = specs.iter().map(|spec| format!("{spec}\n{common}")).collect();
    for (row, text) in texts.iter().enumerate() {
        project.write(&format!("{row}.toml"), text);
    }
    let outcome = project.run(&[]);
    let mut wrong = String::new();
    for (row, text) in texts.iter().enumerate() {
        let is_of_row = |case: &&Value| {
            case["id"].as_str().unwrap().split(':').next() == Some(&row.to_string())
        };
        let cases: Vec<&Value> = outcome.cases().iter().filter(is_of_row).collect();
        assert!(!cases.is_empty(), "no case came of {text}\n{}", outcome.stderr);
        for case in cases.into_iter().filter(|case| !is_right(row, text, case)) {
            wrong += &format!("\n{}\n=> {} {}\n", specs[row], case["status"], case["diagnostics"]);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// Asserts that each spec, with `common` after it, passes with no warning.
#[track_caller]
pub fn all_pass(common: &str, specs: &[&str]) {
    each_row(common, specs, |_, _, case| {
        case["status"] == "pass" && case["diagnostics"].as_array().unwrap().is_empty()
    });
}

/// Asserts that each spec, with `common` after it, ends with `status`.
///
/// A row is a spec and its diagnostics, one to a line, each as the start of `code: message`. If any
/// lines of the spec end in `#!`, every diagnostic must point at one of them. Every diagnostic of
/// an invalid spec must have a `help:` line.
#[track_caller]
pub fn all_end_as(status: &str, common: &str, rows: &[(&str, &str)]) {
    let specs: Vec<&str> = rows.iter().map(|(spec, _)| *spec).collect();
    each_row(common, &specs, |row, text, case| {
        let found = case["diagnostics"].as_array().unwrap();
        let marked: Vec<usize> =
            (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("#!")).map(|l| l.0).collect();
        let says = |finding: &Value, start: &str| {
            let [code, message] = ["code", "message"].map(|key| finding[key].as_str().unwrap());
            format!("{code}: {message}").starts_with(&format!("hipscen::{start}"))
        };
        let has_help = |finding: &Value| finding["message"].as_str().unwrap().contains("\nhelp: ");
        let is_placed = |finding: &Value| marked.iter().any(|&line| finding["line"] == line);
        case["status"] == status
            && found.len() == rows[row].1.lines().count()
            && rows[row].1.lines().all(|start| found.iter().any(|finding| says(finding, start)))
            && (marked.is_empty() || found.iter().all(is_placed))
            && (status != "invalid" || found.iter().all(has_help))
    });
}
