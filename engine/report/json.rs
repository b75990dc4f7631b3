//! The JSON report.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::Reporter;
use super::render::plain;
use super::sources::Sources;
use crate::diagnostic::{Diagnostic, Severity};
use crate::draft;
use crate::plan::Machine;
use crate::run::{CaseResult, Event, Status};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    hipscen: &'static str,
    /// Faults of the run itself.
    diagnostics: &'a [Finding],
    cases: Vec<&'a Case>,
}

#[derive(Serialize)]
struct Case {
    id: String,
    status: Status,
    backend: Option<String>,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    tags: Vec<String>,
    /// How many logical devices it used.
    devices: usize,
    shared_gpu: bool,
    diagnostics: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    code: String,
    severity: Severity,
    message: String,
    file: Option<String>,
    line: Option<usize>,
}

impl Finding {
    fn new(diagnostic: &Diagnostic, sources: Sources) -> Self {
        Self {
            code: diagnostic.code.clone(),
            severity: diagnostic.severity,
            message: plain(diagnostic, sources),
            file: diagnostic.span.as_ref().map(|span| span.file.to_string_lossy().into_owned()),
            line: diagnostic.span.as_ref().map(|span| sources.line(span)),
        }
    }
}

pub struct JsonReport {
    path: PathBuf,
    machine: Option<Machine>,
    problems: Vec<Finding>,
    /// By their place in the suite.
    cases: BTreeMap<usize, Case>,
}

impl Reporter for JsonReport {
    fn observe(&mut self, event: &Event) {
        match *event {
            Event::Started { machine, .. } => self.machine = machine.cloned(),
            Event::Problem(problem) => self.problems.push(Finding::new(problem, Sources(&[]))),
            Event::CaseFinished(case) => _ = self.cases.insert(case.position, self.case(case)),
            Event::Finished { .. } => {}
        }
    }
}

impl JsonReport {
    /// Finds out now, and not after a long run, whether `path` can be written. An old report there
    /// goes, so that a run that is killed does not leave another's verdict as its own.
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let cleared = match is_stream(&target) {
            true => Ok(()),
            false => {
                path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| clear(&target))
            }
        };
        cleared.map_err(|error| unwritable(path, &error))?;
        Ok(Self { path: target, machine: None, problems: Vec::new(), cases: BTreeMap::new() })
    }

    fn case(&self, case: &CaseResult) -> Case {
        Case {
            id: case.id.clone(),
            status: case.status(),
            backend: self.machine.as_ref().map(|machine| machine.runtime.backend.clone()),
            seconds: case.elapsed.as_secs_f64(),
            steps_seconds: case.steps_took.map(|took| took.as_secs_f64()),
            description: case.description.clone(),
            tags: case.tags.clone(),
            devices: case.ordinals.len(),
            shared_gpu: self.machine.as_ref().is_some_and(|machine| case.shares_a_gpu(machine)),
            diagnostics: case
                .diagnostics
                .iter()
                .map(|d| Finding::new(d, Sources(&case.files)))
                .collect(),
        }
    }

    /// A file appears whole or not at all.
    pub fn save(&self) -> Result<(), Diagnostic> {
        let saved = match is_stream(&self.path) {
            true => {
                File::options().append(true).open(&self.path).and_then(|file| self.write(&file))
            }
            false => draft_beside(&self.path).and_then(|draft| {
                self.write(draft.as_file())?;
                draft.persist(&self.path).map(drop).map_err(|error| error.error)
            }),
        };
        saved.map_err(|error| unwritable(&self.path, &error))
    }

    fn write(&self, file: &File) -> io::Result<()> {
        let document = Document {
            version: VERSION,
            hipscen: env!("CARGO_PKG_VERSION"),
            diagnostics: &self.problems,
            cases: self.cases.values().collect(),
        };
        let mut out = BufWriter::new(file);
        serde_json::to_writer_pretty(&mut out, &document)?;
        writeln!(out)?;
        out.flush()
    }
}

/// A pipe or a device, which is written to and never replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn clear(path: &Path) -> io::Result<()> {
    // `--json specs/a.toml`, with the report's name forgotten, must not cost a spec.
    if path.extension().is_some_and(|extension| extension == "toml") {
        return Err(io::Error::other("it is named like a spec"));
    }
    draft_beside(path)?;
    std::fs::remove_file(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        _ => Err(error),
    })
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    draft::builder().tempfile_in(folder)
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error("command::report", format!("cannot write {}: {error}", path.display()))
        .help("give `--json` the name of a file that can be written")
}
