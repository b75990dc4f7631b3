//! Builds a run's report from its events, and logs each change to a journal that survives a kill.

use std::fs::File;
use std::path::PathBuf;
use std::time::SystemTime;

use super::journal::{self, Change};
use super::record::{Case, Device, Finding, Report, Run};
use super::{Reporter, print_diagnostic};
use crate::device::DeviceFacts;
use crate::diagnostic::{Code, Diagnostic};
use crate::scenario::Machine;
use crate::suite::Suite;
use crate::supervisor::Event;

pub struct Recorder {
    pub report: Report,
    machine: Option<Machine>,
    journal_path: Option<PathBuf>,
    journal: Option<File>,
}

impl Reporter for Recorder {
    fn observe(&mut self, event: &Event) {
        match *event {
            Event::Started { machine, suite } => self.start(machine, suite),
            Event::Problem(problem) => self.change(Change::Diagnostic(Finding::new(problem))),
            Event::CaseFinished(result) => {
                for compiler in &result.report_data.compilers {
                    if !self.report.runs[0].compilers.contains(compiler) {
                        self.change(Change::Compiler(compiler.clone()));
                    }
                }
                let case = Case::new(result, &self.report.runs[0], self.machine.as_ref());
                self.change(Change::Case(result.info.position, Box::new(case)));
            }
            Event::Finished { elapsed } => self.report.runs[0].seconds = elapsed.as_secs_f64(),
        }
    }
}

impl Recorder {
    /// `run` holds the command line's settings. An empty `pool` is later named after the machine.
    pub fn new(run: Run, journal_path: Option<PathBuf>) -> Self {
        Self { report: Report::new(vec![run]), machine: None, journal_path, journal: None }
    }

    fn start(&mut self, machine: Option<&Machine>, suite: &Suite) {
        let mut run = self.report.runs.remove(0);
        run.shard = suite.shard;
        run.host = Some(rustix::system::uname().nodename().to_string_lossy().into_owned());
        run.started = Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string());
        if let Some(Machine { runtime, devices, .. }) = machine {
            run.backend = Some(runtime.backend.to_string());
            run.runtime = Some(runtime.version.map(|part| part.to_string()).join("."));
            run.driver.clone_from(&runtime.driver);
            let device = |it: &DeviceFacts| Device { name: it.name.clone(), arch: it.arch.clone() };
            run.devices = devices.iter().map(device).collect();
        }
        if run.pool.is_empty() {
            run.pool = machine.map_or("none".to_owned(), |machine| default_pool(machine, suite));
        }
        let killed =
            Diagnostic::error(Code::RunCancelled, "the run was killed before this case finished");
        self.report =
            Report::unfinished(run, suite, 0..suite.entries.len(), &killed.help("run it again"));
        self.machine = machine.cloned();
        let journal = self.journal_path.as_ref().map(|path| {
            File::create(path).and_then(|file| journal::append(&file, &self.report).map(|()| file))
        });
        self.journal = journal.and_then(|journal| journal.map_err(|error| warn(&error)).ok());
    }

    fn change(&mut self, change: Change) {
        if let Some(Err(error)) = self.journal.as_ref().map(|file| journal::append(file, &change)) {
            warn(&error);
            self.journal = None;
        }
        change.apply(&mut self.report);
    }
}

/// The default name of a pool (a kind of machine), such as `hip-gfx942`. A sharded run leaves out
/// the architecture, since the shards of one suite may run on different GPUs and must still merge.
fn default_pool(machine: &Machine, suite: &Suite) -> String {
    let backend = &machine.runtime.backend;
    match machine.devices.first() {
        Some(device) if suite.shard.is_none() && !machine.is_cpu() => {
            format!("{backend}-{}", device.arch)
        }
        _ => backend.to_string(),
    }
}

fn warn(error: &std::io::Error) {
    let warning =
        Diagnostic::warning(Code::ReportJournal, format!("cannot write the journal: {error}"));
    print_diagnostic(&warning.help("if the run is killed, its results will be lost"));
}
