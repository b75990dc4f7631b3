//! Writes a report as Markdown, for a CI job's summary or a comment on a pull request.

use std::fmt::Write;

use super::record::Report;
use super::render::{one_line, printable};

/// These limits are sized for the 1 MiB that GitHub allows for a summary.
const MAX_CASES: usize = 50;
const MAX_CHARACTERS: usize = 4000;

pub fn page(report: &Report) -> String {
    let verdict = report.exit().verdict();
    let mut page = format!("## hipscen: {verdict}\n\n| Pool | Results | Ran on |\n|---|---|---|\n");
    for (name, pool) in report.pools() {
        let facts = Vec::from_iter(pool.facts().iter().map(|(_, value)| inline(value))).join(", ");
        let row =
            [inline(name), pool.summary().tally(), facts].map(|cell| cell.replace('|', "\\|"));
        _ = writeln!(page, "| {} |", row.join(" | "));
    }
    for finding in report.diagnostics.iter().take(MAX_CASES) {
        let kind = if finding.is_error() { "Error" } else { "Warning" };
        _ = write!(page, "\n### {kind}\n\n{}", block(&finding.full_text()));
    }
    let cases = report.failed_or_flaky();
    for case in cases.iter().take(MAX_CASES) {
        let (status, id, pool) = (case.status, inline(&case.id), inline(&case.pool));
        let findings = Vec::from_iter(case.diagnostics.iter().map(|finding| finding.full_text()));
        _ = write!(page, "\n### {status}: {id} on {pool}\n\n{}", block(&findings.join("\n\n")));
        page.extend(case.rerun.iter().map(|command| format!("\n{}", block(command))));
    }
    if cases.len() > MAX_CASES {
        _ = writeln!(page, "\nAnd {} more.", cases.len() - MAX_CASES);
    }
    page
}

/// More backticks than any run of them in `text`, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// The text as inline code, in which nothing is markup, a link or a mention.
fn inline(text: &str) -> String {
    let text = one_line(text);
    format!("{0} {text} {0}", fence(&text, 1))
}

fn block(text: &str) -> String {
    let mut text = printable(text);
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARACTERS) {
        text.replace_range(end.., "…");
    }
    format!("{0}text\n{text}\n{0}\n", fence(&text, 3))
}
