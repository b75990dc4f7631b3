//! The JSON report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Reporter;
use super::destination::Destination;
use super::render::plain;
use super::sources::Sources;
use crate::diagnostic::{Diagnostic, Severity};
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
    /// The folder that keeps its files.
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts: Option<String>,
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
    destination: Destination,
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
    pub fn new(destination: Destination) -> Self {
        Self { destination, machine: None, problems: Vec::new(), cases: BTreeMap::new() }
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
            artifacts: case.artifacts.as_ref().map(|folder| folder.to_string_lossy().into_owned()),
            diagnostics: case
                .diagnostics
                .iter()
                .map(|d| Finding::new(d, Sources(&case.files)))
                .collect(),
        }
    }

    pub fn save(&self) -> Result<(), Diagnostic> {
        let document = Document {
            version: VERSION,
            hipscen: env!("CARGO_PKG_VERSION"),
            diagnostics: &self.problems,
            cases: self.cases.values().collect(),
        };
        self.destination.save(|out| {
            serde_json::to_writer_pretty(&mut *out, &document)?;
            writeln!(out)
        })
    }
}
