//! Writes a report as one self-contained HTML page.
//!
//! Users' text goes in only as JSON, which the script puts on the page as text and never as markup.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::record::{Case, Finding, Report};
use super::render::{one_line, printable};
use super::svg::svg;
use crate::diagnostic::Status;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The JSON that the page shows. `page.js` declares the same types.
#[derive(Serialize)]
struct Data {
    verdict: &'static str,
    passed: bool,
    problems: Vec<Note>,
    pools: Vec<Pool>,
    rows: Vec<Row>,
    /// The distinct drawings of plans, since many cases of one spec have the same plan.
    svgs: IndexSet<String>,
}

#[derive(Serialize)]
struct Pool {
    name: String,
    tally: String,
    facts: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    description: Option<String>,
    tags: Vec<String>,
    /// A result for each pool (kind of machine), or `None` where the pool lacks the case.
    cells: Vec<Option<Cell>>,
}

#[derive(Serialize)]
struct Cell {
    status: Status,
    failing: bool,
    seconds: f32,
    facts: Vec<(&'static str, String)>,
    notes: Vec<Note>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    svg: Option<usize>,
}

#[derive(Serialize)]
struct Note {
    error: bool,
    text: String,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // With `<` escaped, no text in the JSON can close its `<script>` element.
    let data = serde_json::to_string(&Data::of(report))?.replace('<', "\\u003c");
    let page = PAGE.replacen("<!-- style -->", &format!("<style>\n{STYLE}</style>"), 1).replacen(
        "<!-- script -->",
        &format!("<script type=\"module\">\n{SCRIPT}</script>"),
        1,
    );
    let (head, tail) = page.split_once("<!-- data -->").unwrap_or((&page, ""));
    write!(out, "{head}<script id=\"data\" type=\"application/json\">{data}</script>{tail}")
}

impl Data {
    fn of(report: &Report) -> Self {
        let (pools, mut svgs) = (report.pools(), IndexSet::new());
        let mut rows: IndexMap<&str, Row> = IndexMap::new();
        for (column, pool) in pools.values().enumerate() {
            for case in &pool.cases {
                let row = rows.entry(&case.id).or_insert_with(|| Row {
                    id: one_line(&case.id),
                    description: case.description.as_deref().map(printable),
                    tags: case.tags.iter().map(|tag| one_line(tag)).collect(),
                    cells: pools.iter().map(|_| None).collect(),
                });
                let svg = case.plan.as_ref().map(|plan| svgs.insert_full(svg(plan)).0);
                row.cells[column] = Some(Cell::of(case, report, svg));
            }
        }
        let pools = pools.iter().map(|(name, pool)| Pool {
            name: one_line(name),
            tally: pool.summary().tally(),
            facts: pool.facts().iter().map(|(label, value)| (*label, one_line(value))).collect(),
        });
        let exit = report.exit();
        Self {
            verdict: exit.verdict(),
            passed: exit == crate::diagnostic::Exit::Success,
            problems: report.diagnostics.iter().map(Note::of).collect(),
            pools: pools.collect(),
            rows: rows.into_values().collect(),
            svgs,
        }
    }
}

impl Cell {
    fn of(case: &Case, report: &Report, svg: Option<usize>) -> Self {
        let gpus = Vec::from_iter(case.gpus.iter().map(usize::to_string)).join(", ");
        let facts = [
            ("host", report.runs.get(case.run).and_then(|run| run.host.clone())),
            ("GPUs", Some(gpus).filter(|gpus| !gpus.is_empty())),
            ("attempts", (case.attempts > 1).then(|| case.attempts.to_string())),
            ("files", case.artifacts.clone()),
        ];
        let facts = facts.into_iter().filter_map(|(label, value)| Some((label, one_line(&value?))));
        Self {
            status: case.status,
            failing: case.fails_run(),
            seconds: case.seconds as f32,
            facts: facts.collect(),
            notes: case.diagnostics.iter().map(Note::of).collect(),
            rerun: case.rerun.as_deref().map(one_line),
            svg,
        }
    }
}

impl Note {
    fn of(finding: &Finding) -> Self {
        Self { error: finding.is_error(), text: printable(&finding.full_text()) }
    }
}
