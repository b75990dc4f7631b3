//! `--watch`: tells the supervisor which files a case depends on, so that a change reruns it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{file_conflicts, program_files};
use crate::execute::SupervisorLink;
use crate::protocol::{Job, Message};
use crate::scenario::{Action, Op, Scenario};

/// Sends the paths, if the job `is_watched`. `export` sets that too, so as to overwrite no input.
pub struct WatchedInputs<'a> {
    pub job: &'a Job,
    pub link: &'a SupervisorLink,
}

impl WatchedInputs<'_> {
    pub fn add(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.send(Message::Inputs, paths);
    }

    /// Adds the files that checks read. Text files are listed apart if the case may write them.
    pub fn add_checked_files(&self, scenario: &Scenario) {
        self.add(file_conflicts::expected_files(scenario).map(|(path, _)| path.to_owned()));
        let may_write = scenario.actions.iter().any(|action| action.op.may_write_files());
        let texts = file_conflicts::text_files(scenario).map(|(path, _)| path.to_owned());
        self.send(if may_write { Message::TextFiles } else { Message::Inputs }, texts);
    }

    /// Adds the programs that these steps run, and the files that those may use.
    pub fn add_programs(&self, actions: &[Action]) {
        // Each command is searched once, since the iterations of a loop mostly repeat it.
        let mut seen = HashSet::new();
        for action in actions.iter().filter(|_| self.job.options.is_watched) {
            if let Op::Exec(exec) = &action.op
                && seen.insert((&action.span, &exec.program, &exec.arguments, &exec.environment))
            {
                let files = [&action.span.file, &self.job.case.start().file];
                let [own, outer] = files.map(|file| file.with_file_name(""));
                let found = program_files::of(exec, [&own, &outer], &self.job.scratch);
                self.send(Message::ProgramFiles, found);
            }
        }
    }

    /// Files in the scratch folder are left out, since it has a new name in each run.
    fn send(&self, message: fn(Vec<PathBuf>) -> Message, paths: impl IntoIterator<Item = PathBuf>) {
        if self.job.options.is_watched {
            let lasting = paths.into_iter().filter(|path| !path.starts_with(&self.job.scratch));
            self.link.send(&message(lasting.collect()));
        }
    }
}
