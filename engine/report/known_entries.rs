//! `report --draft-known`: writes a report's failures as entries for a file of known failures.

use indexmap::{IndexMap, IndexSet};
use toml::Value;

use super::record::{Case, Report, Run};
use crate::diagnostic::Status;
use crate::suite::{NEVER_EXCUSED, literal_glob};

/// The entries as TOML, each as narrow as it can be: one case, one kind of machine, one error code.
pub fn known_entries(report: &Report) -> String {
    let mut entries = IndexMap::new();
    for case in &report.cases {
        let when = report.runs.get(case.run).and_then(|run| condition(run, case));
        for (outcome, code, reason) in failures(case) {
            entries.entry((&case.id, when.clone(), outcome, code)).or_insert(reason);
        }
    }
    let entries = entries.into_iter().map(|((id, when, outcome, code), reason)| {
        let keys = [
            ("cases", Some(literal_glob(id))),
            ("when", when),
            ("outcome", Some(outcome.to_string())),
            ("message", code.map(str::to_owned)),
            ("reason", Some(reason.replace('\0', ""))),
        ];
        let lines = keys
            .into_iter()
            .filter_map(|(key, text)| Some(format!("{key} = {}\n", Value::from(text?))));
        format!("[[known]]\n{}", String::from_iter(lines))
    });
    Vec::from_iter(entries).join("\n")
}

/// The outcome, code and reason of each failure of the case that an entry can excuse.
fn failures(case: &Case) -> Vec<(Status, Option<&str>, &str)> {
    if case.status == Status::Flaky || case.status == Status::Skip && case.fails_run() {
        let first = case.diagnostics.first().map_or("not known yet", |it| it.headline());
        return vec![(case.status, None, first)];
    }
    let can_be_excused = case.status.is_failure()
        && !case.errors().any(|it| NEVER_EXCUSED.iter().any(|&code| it.is(code)));
    let errors = case.errors().filter(|_| can_be_excused);
    let errors = errors.map(|error| (error.status(), Some(&*error.code), error.headline()));
    errors.filter(|(outcome, ..)| outcome.is_failure()).collect()
}

/// The entry's `when`: the backend, and the architecture if the machine has only one.
fn condition(run: &Run, case: &Case) -> Option<String> {
    let is_plain =
        |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let backend = case.backend.as_deref().filter(is_plain)?;
    let kinds = IndexSet::<&str>::from_iter(run.devices.iter().map(|device| &*device.arch));
    Some(match kinds.first().copied().filter(is_plain) {
        Some(arch) if kinds.len() == 1 && arch != backend => {
            format!("backend == '{backend}' && device.arch == '{arch}'")
        }
        _ => format!("backend == '{backend}'"),
    })
}
