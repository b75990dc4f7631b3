//! `hipscen report`.

use std::path::PathBuf;

use clap::Args;

use super::Outcome;
use super::arguments::ReportFiles;
use crate::diagnostic::Diagnostic;
use crate::report::record::Report;
use crate::report::{self, Annotations, Claims, Outputs};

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
    let mut claims = Claims::default();
    inputs.iter().chain(baseline).for_each(|input| claims.protect(input));
    let outputs = Outputs::claim(&mut claims, reports.named())?;
    let report = merged(inputs)?;
    if *draft_known {
        report::print(&report::draft_known(&report));
        let errors = outputs.save(&report);
        return if errors.is_empty() { Ok(report::Exit::Success) } else { Err(errors) };
    }
    let changes = match baseline.is_empty() {
        true => String::new(),
        false => report::changes(&merged(baseline)?, &report),
    };
    publish(&report, &changes, &outputs, Annotations::on_github())
}

/// Prints and writes a report, and exits as its runs would.
pub fn publish(
    report: &Report,
    preface: &str,
    outputs: &Outputs,
    mut annotations: Option<Annotations>,
) -> Outcome {
    report::print(&format!("{preface}{}", report::overview(report)));
    annotations.iter_mut().for_each(|annotations| annotations.add(report));
    let errors = outputs.save(report);
    if errors.is_empty() { Ok(report.exit()) } else { Err(errors) }
}

fn merged(paths: &[PathBuf]) -> Result<Report, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let reports =
        paths.iter().filter_map(|path| report::load(path).map_err(|error| errors.push(error)).ok());
    let report = report::merge(reports);
    if errors.is_empty() { Ok(report) } else { Err(errors) }
}
