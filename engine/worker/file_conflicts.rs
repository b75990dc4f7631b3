//! What the files that a case reads have to do with those that it writes.

use std::collections::HashSet;
use std::path::Path;

use super::job::Bench;
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Span};
use crate::execute::expected_file;
use crate::os::{lock, real_path};
use crate::protocol::{Message, Namesake};
use crate::scenario::{Op, Scenario, TextSource};

fn saves(scenario: &Scenario) -> impl Iterator<Item = (&Path, &Span)> {
    scenario.actions.iter().filter_map(|action| match &action.op {
        Op::Save { path, .. } => Some((path.as_path(), &action.span)),
        _ => None,
    })
}

fn expected_files(scenario: &Scenario) -> impl Iterator<Item = (&Path, &Span)> {
    let files = scenario.checks.iter().filter_map(expected_file);
    files.map(|file| (file.path.as_path(), &file.span))
}

fn text_files(scenario: &Scenario) -> impl Iterator<Item = (&Path, &Span)> {
    let sources = scenario.checks.iter().filter_map(|check| Some(&check.text()?.source));
    sources.filter_map(|source| match &source.value {
        TextSource::File(path) => Some((path.as_path(), &source.span)),
        _ => None,
    })
}

impl<B: Backend> Bench<'_, B> {
    /// Refuses a `save` to a lasting file that the case reads, whether or not it is there yet. A
    /// missing golden file would otherwise be made from the very result that it is to judge.
    pub fn check_saves(&self, scenario: &Scenario) -> Result<(), Diagnostic> {
        if saves(scenario).next().is_none() {
            return Ok(());
        }
        let (planned, scratch) = (lock(self.planned_from), real_path(&self.job.scratch));
        let expected = expected_files(scenario).map(|(path, _)| path);
        let read = planned.iter().map(|path| path.as_path()).chain(expected).map(real_path);
        let read: HashSet<_> = read.filter(|path| !path.starts_with(&scratch)).collect();
        let is_read = |path: &Path| !read.is_empty() && read.contains(&real_path(path));
        saves(scenario).find(|(path, _)| is_read(path)).map_or(Ok(()), |(path, span)| {
            let message = format!("this saves to {}, which the case also reads", path.display());
            Err(Diagnostic::error(Code::PlanSavesOverInput, message)
                .at(span)
                .help("save to another file; one that the case reads back belongs in `${tmp}`"))
        })
    }

    /// Judges the namesakes of the files that planning read, which only an opening program can
    /// have made. The main process is given those of the checks' files, to judge at the end.
    pub fn look_for_namesakes(&self, scenario: &Scenario) {
        let program = scenario.actions.iter().find(|action| matches!(action.op, Op::Exec(_)));
        if program.is_none() && saves(scenario).next().is_none() {
            return;
        }
        let planned = lock(self.planned_from);
        let checked = expected_files(scenario).chain(text_files(scenario)).map(|(path, _)| path);
        let read: HashSet<&Path> = checked.chain(planned.iter().map(|path| &**path)).collect();
        // A case that reads both files by their own paths has told them apart.
        let namesakes = |(path, span): (&Path, &Span)| {
            let mut all = Namesake::all(path, span, &self.job.case, &self.job.scratch);
            all.retain(|namesake| !read.contains(&*namesake.temporary));
            all
        };
        let early = program.iter().flat_map(|it| planned.iter().map(|path| (&**path, &it.span)));
        let stale = early.flat_map(namesakes).filter_map(|namesake| namesake.judge());
        stale.for_each(|finding| self.uplink.report(finding));

        // A result may well be saved under the name of the golden file that it is compared with.
        let saved: HashSet<&Path> = saves(scenario).map(|(path, _)| path).collect();
        let of_data = expected_files(scenario).flat_map(namesakes);
        let of_data = of_data.filter(|namesake| !saved.contains(&*namesake.temporary));
        let later = of_data.chain(text_files(scenario).flat_map(namesakes));
        self.uplink.send(&Message::Namesakes(later.collect()));
    }

    /// Tells a run that watches of the files that checks read.
    pub fn name_checked_files(&self, scenario: &Scenario) {
        if !self.job.is_watched {
            return;
        }
        self.name_inputs(expected_files(scenario).map(|(path, _)| path.to_owned()));
        let texts = text_files(scenario).map(|(path, _)| path.to_owned());
        let writes = |op: &Op| matches!(op, Op::Exec(_) | Op::Save { .. });
        if scenario.actions.iter().any(|action| writes(&action.op)) {
            let lasting = texts.filter(|path| !path.starts_with(&self.job.scratch));
            self.uplink.send(&Message::TextFiles(lasting.collect()));
        } else {
            self.name_inputs(texts);
        }
    }
}
