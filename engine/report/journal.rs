//! Loads JSON reports, and keeps the journal from which a killed run's report is recovered.
//!
//! A journal's first line is the report with every case cancelled. Each later one is a [`Change`].

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::{Case, Finding, Report, VERSION};
use crate::diagnostic::{Code, Diagnostic};

const EXTENSION: &str = "journal";
const MAX_BYTES: u64 = 4 << 30;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Replaces the case at this index.
    Case(usize, Box<Case>),
    Diagnostic(Finding),
    Compiler(String),
}

impl Change {
    pub fn apply(self, report: &mut Report) {
        match self {
            Self::Case(at, case) => {
                report.cases.iter_mut().skip(at).zip([case]).for_each(|(old, new)| *old = *new)
            }
            Self::Diagnostic(finding) => report.diagnostics.push(finding),
            Self::Compiler(version) => {
                report.runs.iter_mut().for_each(|run| run.compilers.push(version.clone()))
            }
        }
    }
}

pub fn journal_of(report: &Path) -> PathBuf {
    report.with_added_extension(EXTENSION)
}

/// Appends a line with a single write, so that a kill can cut short only this line.
pub fn append(mut journal: &File, line: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    journal.write_all(&bytes)
}

/// How many cases have finished in a run that is still going, and is to write `report`.
pub fn count_finished_cases(report: &Path) -> usize {
    let journal = std::fs::read(journal_of(report)).unwrap_or_default();
    let changes = journal.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
    changes.filter(|change| matches!(change, Change::Case(..))).count()
}

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("{0}")]
    File(#[from] io::Error),
    #[error("it is over {} GiB", MAX_BYTES >> 30)]
    TooLarge,
    #[error("it is not a hipscen report: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it is of version {0}, and this hipscen reads up to {VERSION}")]
    Newer(u32),
    #[error("it is not a hipscen report: {0}")]
    Inconsistent(&'static str),
}

/// Loads the report at `path`, or its journal if the run never wrote the report.
pub fn load(path: &Path) -> Result<Report, Diagnostic> {
    let journal = journal_of(path);
    // An empty file, as `mktemp` makes, stays in place until the run ends, and counts as no report.
    let is_absent = path.metadata().map_or(true, |about| about.is_file() && about.len() == 0);
    let path = if is_absent && journal.exists() { &journal } else { path };
    read(path).map_err(|error| {
        Diagnostic::error(Code::CommandReport, format!("cannot read {}: {error}", path.display()))
            .help("name the files that `hipscen run --json` wrote")
    })
}

fn read(path: &Path) -> Result<Report, Unreadable> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let is_journal = path.extension().is_some_and(|ending| ending == EXTENSION);
    let mut lines = bytes.split(|&byte| is_journal && byte == b'\n');
    let first = lines.next().unwrap_or_default();
    if let Versioned { version } = serde_json::from_slice(first)?
        && version > VERSION
    {
        return Err(Unreadable::Newer(version));
    }
    let mut report: Report = serde_json::from_slice(first)?;
    // If the run was killed, its journal's last line may be cut short.
    lines
        .map_while(|line| serde_json::from_slice::<Change>(line).ok())
        .for_each(|change| change.apply(&mut report));
    if is_journal {
        let message = format!("{} is of a run that did not end", path.display());
        report.diagnostics.push(Finding::new(&Diagnostic::warning(Code::ReportRecovered, message)));
    }
    validate(report)
}

/// Refuses a report with an index out of range, and gives each case its run's pool (machine kind).
fn validate(mut report: Report) -> Result<Report, Unreadable> {
    if report.runs.is_empty() {
        return Err(Unreadable::Inconsistent("it has no run"));
    }
    if report.runs.iter().any(|run| run.shard.is_some_and(|shard| !shard.is_valid())) {
        return Err(Unreadable::Inconsistent("a shard is out of range"));
    }
    for case in &mut report.cases {
        let run =
            report.runs.get(case.run).ok_or(Unreadable::Inconsistent("a case is of no run"))?;
        case.pool.clone_from(&run.pool);
    }
    Ok(report)
}
