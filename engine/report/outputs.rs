//! The files that one report is to be written to.

use std::path::PathBuf;

use super::destination::{Claims, Destination};
use super::record::Report;
use super::{html, journal_of, junit, markdown};
use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Junit,
    Html,
    Markdown,
}

pub struct Outputs(Vec<(Format, Destination)>);

impl Outputs {
    pub fn claim(claims: &mut Claims, files: Vec<(Format, PathBuf)>) -> Result<Self, Diagnostic> {
        let claimed = files.into_iter().map(|(format, path)| {
            let flag = match format {
                Format::Json => "--json",
                Format::Junit => "--junit",
                Format::Html => "--html",
                Format::Markdown => "--markdown",
            };
            Ok((format, claims.claim(&path, flag)?))
        });
        // All are claimed, so that one that is refused leaves no other's old verdict in place.
        Vec::from_iter(claimed).into_iter().collect::<Result<_, _>>().map(Self)
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where a run keeps its results until it ends. An earlier run's are removed.
    pub fn new_journal(&self) -> Option<PathBuf> {
        let journal = self.0.iter().find_map(|(_, destination)| destination.file()).map(journal_of);
        journal.inspect(|journal| _ = std::fs::remove_file(journal))
    }

    /// One that cannot be written does not keep the others from it.
    pub fn save(&self, report: &Report) -> Vec<Diagnostic> {
        let saved = self.0.iter().map(|(format, destination)| {
            destination.save(|out| match format {
                Format::Json => serde_json::to_writer_pretty(&mut *out, report)
                    .map_err(Into::into)
                    .and_then(|()| writeln!(out)),
                Format::Junit => junit::write(report, out),
                Format::Html => html::write(report, out),
                Format::Markdown => out.write_all(markdown::page(report).as_bytes()),
            })
        });
        saved.filter_map(Result::err).collect()
    }
}
