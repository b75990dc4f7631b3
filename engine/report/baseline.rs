//! `report --baseline`: lists what has changed between two reports.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::record::{Case, Pool, Report};
use super::render::one_line;

#[derive(PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Kind {
    #[strum(to_string = "Newly failing")]
    Broken,
    Fixed,
    #[strum(to_string = "Changed otherwise")]
    Other,
    Added,
    Removed,
}

pub fn changes(old: &Report, new: &Report) -> String {
    let (mut old, new, none) = (old.pools(), new.pools(), Pool::default());
    // If each report has one pool (kind of machine), they are compared whatever their names.
    if let (1, 1, Some(name)) = (old.len(), new.len(), new.keys().next()) {
        old = old.into_values().map(|pool| (*name, pool)).collect();
    }
    let mut text = String::new();
    for name in new.keys().chain(old.keys().filter(|name| !new.contains_key(*name))) {
        let changes = in_pool(old.get(name).unwrap_or(&none), new.get(name).unwrap_or(&none));
        if !changes.is_empty() {
            _ = writeln!(text, "Changes on {}\n{changes}", one_line(name));
        }
    }
    if text.is_empty() { "Nothing has changed.\n\n".to_owned() } else { text }
}

fn in_pool(old: &Pool, new: &Pool) -> String {
    let mut text = String::new();
    let facts = BTreeMap::from_iter(old.facts());
    for (label, now) in new.facts() {
        if let Some(was) = facts.get(label).filter(|was| **was != now) {
            _ = writeln!(text, "  {label}: {} -> {}", one_line(was), one_line(&now));
        }
    }
    let mut pairs: BTreeMap<&str, [Option<&Case>; 2]> = BTreeMap::new();
    for (side, pool) in [old, new].into_iter().enumerate() {
        pool.cases.iter().for_each(|case| pairs.entry(&case.id).or_default()[side] = Some(case));
    }
    let mut groups: BTreeMap<Kind, Vec<String>> = BTreeMap::new();
    for (id, pair) in pairs {
        let [was, now] = pair.map(|case| case.map_or("absent".to_owned(), outcome));
        if was != now {
            let line = format!("    {}: {was} -> {now}\n", one_line(id));
            groups.entry(kind(pair)).or_default().push(line);
        }
    }
    for (kind, lines) in groups {
        _ = write!(text, "  {kind} ({})\n{}", lines.len(), lines.concat());
    }
    text
}

/// The status with its error's code, so that a case that fails in a new way counts as changed.
fn outcome(case: &Case) -> String {
    let error = case.reason().filter(|reason| reason.is_error());
    let code = error.map(|it| it.code().map_or(&*it.code, |code| code.short_name()));
    case.status.to_string() + &code.map(|code| format!(" ({})", one_line(code))).unwrap_or_default()
}

fn kind(pair: [Option<&Case>; 2]) -> Kind {
    use crate::diagnostic::Status::{Pass, Xfail, Xpass};
    match pair {
        [_, None] => Kind::Removed,
        [Some(old), Some(new)] if old.status == Xfail && new.status == Xpass => Kind::Fixed,
        [old, Some(new)] if new.fails_run() && !old.is_some_and(Case::fails_run) => Kind::Broken,
        [None, _] => Kind::Added,
        [Some(old), Some(new)] if old.fails_run() && new.status == Pass => Kind::Fixed,
        _ => Kind::Other,
    }
}
