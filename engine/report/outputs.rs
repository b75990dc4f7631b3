//! Writes one report to each of the files that `--json`, `--junit`, `--html` and `--markdown` name.

use std::io::{self, Write};
use std::path::PathBuf;

use super::destination::{Destination, ReservedPaths};
use super::record::Report;
use super::{html, journal_of, junit, markdown};
use crate::diagnostic::Diagnostic;
use crate::output::Kind;
use crate::suite::Reads;

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Junit,
    Html,
    Markdown,
}

pub struct Outputs(Vec<(Format, Destination)>);

impl Outputs {
    /// Checks that each file can be written, and removes any old report there. `json` says whether
    /// the JSON report is one run's or a merged one.
    pub fn reserve(
        reserved: &mut ReservedPaths,
        files: Vec<(Format, PathBuf)>,
        json: Kind,
        reads: &Reads,
    ) -> Self {
        let destinations = files.into_iter().filter_map(|(format, path)| {
            let (kind, flag) = match format {
                Format::Json => (json, "--json"),
                Format::Junit => (Kind::Junit, "--junit"),
                Format::Html => (Kind::Html, "--html"),
                Format::Markdown => (Kind::Markdown, "--markdown"),
            };
            Some((format, reserved.reserve((&path, kind, flag), reads)?))
        });
        Self(destinations.collect())
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn destinations(&mut self) -> impl Iterator<Item = &mut Destination> {
        self.0.iter_mut().map(|(_, destination)| destination)
    }

    /// Reserves the path of the journal, from which a killed run's report is recovered. It goes
    /// beside the first report that is a file. An old journal is removed.
    pub fn reserve_journal(
        &self,
        reserved: &mut ReservedPaths,
        reads: &Reads,
    ) -> Option<Destination> {
        let (report, flag) = self.0.iter().find_map(|(_, it)| Some((it.file()?, it.flag)))?;
        reserved.reserve((&journal_of(report), Kind::Journal, flag), reads)
    }

    /// Writes every file, and gives the errors of those that could not be written.
    pub fn save(&mut self, report: &Report, reads: &Reads) -> Vec<Diagnostic> {
        let saved = self.0.iter_mut().map(|(format, destination)| {
            destination.save(reads, |out| match format {
                Format::Json => write_json(report, out),
                Format::Junit => junit::write(report, out),
                Format::Html => html::write(report, out),
                Format::Markdown => out.write_all(markdown::page(report).as_bytes()),
            })
        });
        saved.filter_map(Result::err).collect()
    }
}

/// Writes the report without its closing brace, since `crate::output` appends a checksum field.
fn write_json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let whole = serde_json::to_vec_pretty(report)?;
    out.write_all(whole.strip_suffix(b"\n}").unwrap_or(&whole))
}
