//! Guards against false passes where a case reads a file that it, or an earlier run, has written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::execute::{Fallible, SupervisorLink, expected_file};
use crate::os::real_path;
use crate::protocol::{Job, Message, StaleFileCheck};
use crate::scenario::{Op, Scenario, TextSource};

/// The files that planning has read.
type Planned = IndexSet<PathBuf>;

fn saves(scenario: &Scenario) -> impl Iterator<Item = (&Path, &Span)> {
    scenario.actions.iter().filter_map(|action| {
        if let Op::Save { path, .. } = &action.op { Some((&**path, &action.span)) } else { None }
    })
}

pub fn expected_files(scenario: &Scenario) -> impl Iterator<Item = (&Path, &Span)> {
    let files = scenario.checks.iter().filter_map(expected_file);
    files.map(|file| (file.path.as_path(), &file.span))
}

pub fn text_files(scenario: &Scenario) -> impl Iterator<Item = (&Path, &Span)> {
    let sources = scenario.checks.iter().filter_map(|check| Some(&check.text()?.source));
    sources.filter_map(|source| match &source.value {
        TextSource::File(path) => Some((path.as_path(), &source.span)),
        _ => None,
    })
}

/// Refuses a `save` to a file outside `scratch` that the case reads, even if it does not exist yet.
/// A missing golden file would otherwise be made from the very result that it is to judge.
pub fn check_saves(scenario: &Scenario, planned: &Planned, scratch: &Path) -> Fallible {
    if saves(scenario).next().is_none() {
        return Ok(());
    }
    let (expected, scratch) = (expected_files(scenario).map(|(path, _)| path), real_path(scratch));
    let read = planned.iter().map(|path| path.as_path()).chain(expected).map(real_path);
    let read: HashSet<_> = read.filter(|path| !path.starts_with(&scratch)).collect();
    let is_read = |path: &Path| !read.is_empty() && read.contains(&real_path(path));
    let Some((path, span)) = saves(scenario).find(|(path, _)| is_read(path)) else { return Ok(()) };
    let message = format!("this saves to {}, which the case also reads", path.display());
    let help = "save to another file; one that the case reads back belongs in `${tmp}`";
    Err(Diagnostic::error(Code::PlanSavesOverInput, message).at(span).help(help))
}

/// Catches a case that writes a file in `${tmp}`, but reads another of that name beside its spec.
/// Files that planning read are judged now; those that checks read, by the supervisor at the end.
pub fn check_stale_files(job: &Job, link: &SupervisorLink, scenario: &Scenario, planned: &Planned) {
    let program = scenario.actions.iter().find(|action| matches!(action.op, Op::Exec(_)));
    if program.is_none() && saves(scenario).next().is_none() {
        return;
    }
    let checked = expected_files(scenario).chain(text_files(scenario)).map(|(path, _)| path);
    let read: HashSet<&Path> = checked.chain(planned.iter().map(|path| &**path)).collect();
    // A case that reads both files, each by its own path, has not confused them.
    let pairs = |(path, span): (&Path, &Span)| {
        let all = StaleFileCheck::all(path, span, &job.case, &job.scratch);
        all.into_iter().filter(|pair| !read.contains(&*pair.temporary))
    };
    let early = program.iter().flat_map(|it| planned.iter().map(|path| (&**path, &it.span)));
    link.report_all(early.flat_map(pairs).filter_map(|pair| pair.judge()));

    // A result may well be saved under the name of the golden file that it is compared with.
    let saved: HashSet<&Path> = saves(scenario).map(|(path, _)| path).collect();
    let of_data = expected_files(scenario).flat_map(pairs);
    let of_data = of_data.filter(|pair| !saved.contains(&*pair.temporary));
    link.send(&Message::StaleFileChecks(
        of_data.chain(text_files(scenario).flat_map(pairs)).collect(),
    ));
}
