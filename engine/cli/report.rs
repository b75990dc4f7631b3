//! `hipscen report`: merges JSON reports, compares them, and writes them in other formats.

use std::path::PathBuf;

use clap::Args;

use super::Outcome;
use super::arguments::ReportFiles;
use crate::diagnostic::{Code, Diagnostic};
use crate::output::Kind;
use crate::report::record::{Finding, Report};
use crate::report::{self, Annotations, Outputs, ReservedPaths};
use crate::suite::Reads;

#[derive(Args)]
pub struct ReportArguments {
    /// JSON reports. For one that a killed run never wrote, its journal is read
    #[arg(value_name = "REPORT", required = true)]
    inputs: Vec<PathBuf>,
    /// List what has changed since this report
    #[arg(long, value_name = "REPORT")]
    baseline: Vec<PathBuf>,
    /// Print only entries for a file of known failures, one for each failure
    #[arg(long, conflicts_with = "baseline")]
    draft_known: bool,
    #[command(flatten)]
    reports: ReportFiles,
}

pub fn report(arguments: &ReportArguments) -> Outcome {
    let ReportArguments { inputs, baseline, draft_known, reports } = arguments;
    let (mut reserved, reads) = (ReservedPaths::default(), &Reads::default());
    inputs.iter().chain(baseline).for_each(|input| reads.add(input));
    let mut outputs = Outputs::reserve(&mut reserved, reports.named(), Kind::MergedReport, reads);
    reserved.into_result()?;
    let report = merged(inputs)?;
    if *draft_known {
        report::print(&report::known_entries(&report));
        let errors = outputs.save(&report, reads);
        return if errors.is_empty() { Ok(crate::diagnostic::Exit::Success) } else { Err(errors) };
    }
    let changes = match baseline.is_empty() {
        true => String::new(),
        false => report::changes(&merged(baseline)?, &report),
    };
    publish(&report, &changes, &mut outputs, reads, Annotations::on_github())
}

/// Prints and writes a report, and gives the exit code that its runs would have had together.
pub fn publish(
    report: &Report,
    preface: &str,
    outputs: &mut Outputs,
    reads: &Reads,
    mut annotations: Option<Annotations>,
) -> Outcome {
    report::print(&format!("{preface}{}", report::overview(report)));
    annotations.iter_mut().for_each(|annotations| annotations.add(report));
    let errors = outputs.save(report, reads);
    if errors.is_empty() { Ok(report.exit()) } else { Err(errors) }
}

/// Loads and merges the reports. A missing file is most likely a lost machine, so it becomes an
/// error in the merged report, and the other machines' results are kept.
fn merged(paths: &[PathBuf]) -> Result<Report, Vec<Diagnostic>> {
    let is_there = |path: &&PathBuf| path.exists() || report::journal_of(path).exists();
    let (mut present, mut missing): (Vec<_>, Vec<_>) = paths.iter().partition(is_there);
    if present.is_empty() {
        present.append(&mut missing);
    }
    let mut errors = Vec::new();
    let reports = present
        .iter()
        .filter_map(|path| report::load(path).map_err(|error| errors.push(error)).ok());
    let mut report = report::merge(reports);
    report.diagnostics.extend(missing.iter().map(|path| {
        let error =
            Diagnostic::error(Code::ReportMissing, format!("there is no {}", path.display()));
        Finding::new(&error.help("find out why its run wrote no report"))
    }));
    if errors.is_empty() { Ok(report) } else { Err(errors) }
}
