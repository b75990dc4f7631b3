//! The summary of a report that `hipscen report` and `hipscen fleet run` print.

use std::fmt::Write;

use super::record::Report;
use super::render::{one_line, printable};

const MAX_FAILURES: usize = 20;

pub fn overview(report: &Report) -> String {
    let indented = |text: &str| {
        Vec::from_iter(printable(text).lines().map(|line| format!("    {line}"))).join("\n")
    };
    let mut text = String::new();
    let mut failures = report.failed_or_flaky().into_iter();
    for case in failures.by_ref().take(MAX_FAILURES) {
        let (status, id, pool) =
            (case.status.to_string().to_uppercase(), one_line(&case.id), one_line(&case.pool));
        _ = writeln!(text, "{status} {id} on {pool}\n{}\n", indented(&case.full_text()));
    }
    if let more @ 1.. = failures.count() {
        _ = writeln!(text, "and {more} more\n");
    }
    for finding in &report.diagnostics {
        let kind = if finding.is_error() { "ERROR" } else { "WARNING" };
        _ = writeln!(text, "{kind}\n{}\n", indented(&finding.full_text()));
    }
    for (name, pool) in report.pools() {
        _ = writeln!(text, "{}: {}", one_line(name), pool.summary().tally());
        for (label, value) in pool.facts() {
            _ = writeln!(text, "    {label}: {}", one_line(&value));
        }
    }
    text + "\n" + report.exit().verdict() + "\n"
}
