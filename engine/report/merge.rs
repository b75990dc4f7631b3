//! Merges reports into one, and finds the shards and cases that are missing or repeated. A shard is
//! one machine's part of a suite's cases, and a pool is one kind of machine.

use std::collections::BTreeMap;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};

use super::record::{Case, Finding, Pool, Report};
use crate::diagnostic::{Code, Diagnostic, counted};

const NAME_POOLS: &str =
    "give each report once, and give each kind of machine a name of its own with `run --pool`";

pub fn merge(reports: impl IntoIterator<Item = Report>) -> Report {
    let (mut merged, mut findings) = (Report::new(Vec::new()), IndexSet::new());
    let mut cases: IndexMap<(String, String), Case> = IndexMap::new();
    let mut repeats: IndexMap<String, IndexSet<String>> = IndexMap::new();
    for report in reports {
        // Missing shards are worked out again below, since this merge may have them.
        findings.extend(report.diagnostics.into_iter().filter(|it| !it.is(Code::ReportLostShard)));
        for mut case in report.cases {
            case.run += merged.runs.len();
            // An edited report must not show a case that has an error as passed.
            case.status = case.errors().map(Finding::status).fold(case.status, Ord::max);
            match cases.entry((case.pool.clone(), case.id.clone())) {
                Entry::Vacant(place) => _ = place.insert(case),
                Entry::Occupied(mut place) => {
                    repeats.entry(case.pool.clone()).or_default().insert(case.id.clone());
                    if case.status > place.get().status {
                        place.insert(case);
                    }
                }
            }
        }
        merged.runs.extend(report.runs);
    }
    merged.cases = cases.into_values().collect();
    if merged.runs.len() > 1 {
        merged.cases.sort_by(|one, other| one.id.cmp(&other.id));
    }
    for (name, pool) in merged.pools() {
        let mut faults = faults_of_shards(&pool);
        if let Some(ids) = repeats.get(name).filter(|_| faults.is_empty()) {
            let message =
                format!("has {} more than once, such as `{}`", counted(ids.len(), "case"), ids[0]);
            faults.push(Diagnostic::error(Code::ReportRepeatedCase, message).help(NAME_POOLS));
        }
        let prefix = format!("the pool `{name}` ");
        findings.extend(faults.into_iter().map(|fault| Finding::new(&fault.prefixed(&prefix))));
    }
    Report { diagnostics: findings.into_iter().collect(), ..merged }
}

fn faults_of_shards(pool: &Pool) -> Vec<Diagnostic> {
    // A pool may have run several suites, each in shards of its own.
    let mut suites: IndexMap<_, BTreeMap<usize, usize>> = IndexMap::new();
    for run in &pool.runs {
        if let Some(shard) = run.shard {
            let suite = run.suite.as_ref().map(|suite| (&suite.digest, suite.cases));
            *suites.entry((shard.count, suite)).or_default().entry(shard.index).or_default() += 1;
        }
    }
    let mut faults = Vec::new();
    for (&(count, _), seen) in &suites {
        if let Some(missing) = listed((1..=count).filter(|index| !seen.contains_key(index)), count)
        {
            let help = match suites.len() {
                1 => "give every shard's report; a killed run leaves a journal, which will do",
                _ => {
                    "its shards did not all choose the same cases: give each the same specs, flags and number of shards"
                }
            };
            let error = Diagnostic::error(Code::ReportLostShard, format!("lacks {missing}"));
            faults.push(error.help(help));
        }
        let repeated = seen.iter().filter(|(_, times)| **times > 1).map(|(index, _)| *index);
        faults.extend(listed(repeated, count).map(|repeated| {
            Diagnostic::error(Code::ReportRepeatedShard, format!("has {repeated} more than once"))
                .help(NAME_POOLS)
        }));
    }
    let size =
        pool.runs.iter().filter_map(|run| Some(run.suite.as_ref()?.cases)).max().unwrap_or(0);
    if faults.is_empty() && pool.cases.len() < size {
        let shards = if suites.is_empty() { "" } else { "every shard, but " };
        let message = format!("has {shards}only {} of its {size} cases", pool.cases.len());
        let error = Diagnostic::error(Code::ReportLostShard, message);
        faults.push(error.help("give the reports as they were written"));
    }
    faults
}

/// `shard 2/4`, or `shards 1/4, 2/4`.
fn listed(mut indices: impl Iterator<Item = usize>, count: usize) -> Option<String> {
    let shown = Vec::from_iter(indices.by_ref().take(20).map(|index| format!("{index}/{count}")));
    match (shown.len(), indices.count()) {
        (0, _) => None,
        (1, _) => Some(format!("shard {}", shown[0])),
        (_, 0) => Some(format!("shards {}", shown.join(", "))),
        (_, more) => Some(format!("shards {} and {more} more", shown.join(", "))),
    }
}
