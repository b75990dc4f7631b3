//! Reads files of known failures, and says which of their entries apply to a case on a machine.

use std::collections::HashSet;
use std::path::PathBuf;

use globset::{Glob, GlobSet};
use serde_json::json;

use super::{Entry, Suite, literal_glob};
use crate::diagnostic::{Code, Diagnostic, Span, Status};
use crate::scenario::{Machine, MachineScope, misspellings_in};
use crate::spec::decode::{self, Item};
use crate::spec::schema::Type::{Array, Defined, Json, Table, Text, Word};
use crate::spec::schema::{KeyTable, TEXTS, VERSION_KEY};
use crate::spec::{Case, Formula, SourceFile};

#[rustfmt::skip]
pub static KNOWN_FILE: KeyTable = KeyTable { title: "a file of known failures", keys: &[
    VERSION_KEY,
    ("known", Array(&Defined("entry", &Table(&ENTRY))), "The known failures."),
], rules: || json!({}) };

#[rustfmt::skip]
static ENTRY: KeyTable = KeyTable { title: "a known failure", keys: &[
    ("cases", TEXTS, "Globs of the ids of cases, or of their specs."),
    ("when", Json(|| json!({"type": ["string", "boolean"]})),
        "A condition on the machine, such as \"device.arch == 'gfx942'\"."),
    ("outcome", Word(|| OUTCOMES.map(|(name, _)| name).to_vec()),
        "How the cases end. With \"skip\" they are not run."),
    ("message", Text, "Text that each error must hold, so that no other failure is excused."),
    ("reason", Text, "Why, such as a link to the bug."),
], rules: || json!({"required": ["cases", "outcome", "reason"]}) };

const OUTCOMES: [(&str, Status); 5] = [
    ("fail", Status::Fail),
    ("timeout", Status::Timeout),
    ("crash", Status::Crash),
    ("flaky", Status::Flaky),
    ("skip", Status::Skip),
];

/// These errors are faults of the machine and say nothing about the case, so no entry matches them.
pub const NEVER_EXCUSED: [Code; 2] = [Code::RunSystem, Code::RunNoWorker];

#[derive(Clone)]
pub struct KnownFailure {
    /// The place of the entry's `cases` key.
    pub span: Span,
    globs: Vec<Glob>,
    when: Option<Formula>,
    pub outcome: Status,
    message: Option<String>,
    pub reason: String,
}

impl KnownFailure {
    /// Whether the entry describes this error. `message` may match the error's text or its code.
    pub fn matches(&self, error: &Diagnostic) -> bool {
        let status = error.status();
        // Every code contains `hipscen::` and `::`, so those alone must not count as a match.
        let says = |wanted: &String| {
            let (code, part) = (error.code.short_name(), wanted.trim_start_matches("hipscen::"));
            error.message.contains(wanted)
                || (part.contains(char::is_alphanumeric) && code.contains(part))
        };
        (status == self.outcome || status.is_failure() && self.outcome == Status::Flaky)
            && !NEVER_EXCUSED.contains(&error.code)
            && self.message.as_ref().is_none_or(says)
    }
}

/// The entries of all the files of known failures.
#[derive(Clone, Default)]
pub struct Known {
    entries: Vec<KnownFailure>,
    globs: GlobSet,
    /// For each glob, the index of the entry that it is from.
    owners: Vec<usize>,
}

impl Known {
    pub fn load(paths: &[PathBuf]) -> Result<Self, Vec<Diagnostic>> {
        let (mut entries, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let is_new = |path: &&PathBuf| seen.insert(path.canonicalize().unwrap_or(path.into()));
        for path in paths.iter().filter(is_new) {
            let read = SourceFile::read(path).map_err(Vec::from).and_then(|file| {
                decode::document(&file, &KNOWN_FILE, |table| {
                    let known = table.optional("known", |item| decode::entries(item, entry));
                    Some(known.unwrap_or_default())
                })
            });
            read.map_or_else(|found| errors.extend(found), |found| entries.extend(found));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let globs = GlobSet::new(entries.iter().flat_map(|entry| &entry.globs));
        let globs = globs.map_err(|error| {
            Diagnostic::error(Code::SpecValue, format!("cannot use the known failures: {error}"))
                .help("write fewer or simpler globs")
        })?;
        let owners = entries.iter().enumerate().flat_map(|(at, entry)| vec![at; entry.globs.len()]);
        Ok(Self { owners: owners.collect(), entries, globs })
    }

    /// The entries whose `cases` match, whatever their `when`.
    fn matching(&self, id: &str, stem: &str) -> Vec<usize> {
        let globs = [id, stem].into_iter().flat_map(|text| self.globs.matches(text));
        let mut entries = Vec::from_iter(globs.map(|glob| self.owners[glob]));
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    /// One warning for all the entries that match no case of the suite.
    pub fn unmatched(&self, suite: &Suite) -> Option<Diagnostic> {
        const SHOWN: usize = 5;
        let matched = suite.entries.iter().flat_map(|entry| match entry {
            Entry::Case(case, _) => self.matching(&case.id, &case.stem),
            Entry::Invalid { id, .. } => self.matching(id, id),
        });
        let matched: HashSet<usize> = matched.collect();
        let idle = self.entries.iter().enumerate().filter(|(at, _)| !matched.contains(at));
        let idle = Vec::from_iter(idle.map(|(_, entry)| entry));
        let first = idle.first()?;
        let glob = first.globs.first().map_or("", Glob::glob);
        let mut message = format!("the known failure `{glob}` matches no case of this run");
        if idle.len() > 1 {
            message += &format!(", and nor do {} more", idle.len() - 1);
        }
        let warning = Diagnostic::warning(Code::KnownUnmatched, message)
            .at(&first.span)
            .help("if the case is gone, remove its entry; `hipscen list` prints the ids");
        let others = idle.iter().take(SHOWN).skip(1);
        Some(others.fold(warning, |warning, other| warning.related(&other.span, "matches no case")))
    }

    /// Evaluates each entry's `when` on `machine`. Also gives the errors in those conditions.
    pub fn on(
        &self,
        machine: &Machine,
        devices: Option<usize>,
    ) -> (KnownHere<'_>, Vec<Diagnostic>) {
        let scopes = if self.entries.is_empty() {
            Vec::new()
        } else {
            MachineScope::for_each(machine, devices)
        };
        let mut errors = Vec::new();
        let gpus = self.entries.iter().map(|entry| {
            let holds = |scope| entry.when.as_ref().map_or(Ok(true), |when| when.holds(scope));
            // A property that this machine lacks makes the condition false, and is no error.
            let or_false = |error| {
                Some(machine.excuse(error)).filter(Diagnostic::is_error).map_or(Ok(false), Err)
            };
            let all: Result<Vec<bool>, _> =
                scopes.iter().map(|scope| holds(scope).or_else(or_false)).collect();
            if all.is_ok() {
                errors.extend(entry.when.iter().flat_map(|when| misspellings_in(when, machine)));
            }
            all.map_err(|error| errors.push(error)).unwrap_or_default()
        });
        (KnownHere { known: self, holds_on: gpus.collect() }, errors)
    }
}

/// The known failures, with their conditions evaluated on one machine.
pub struct KnownHere<'a> {
    known: &'a Known,
    /// For each entry, whether its `when` holds on each GPU.
    holds_on: Vec<Vec<bool>>,
}

impl KnownHere<'_> {
    /// The entry that keeps the case from being run, if one does.
    pub fn skip_of(&self, case: &Case) -> Option<&KnownFailure> {
        self.of(case, &[]).into_iter().find(|entry| entry.outcome == Status::Skip)
    }

    /// The entries that apply to a case that has run on `gpus`, or on any GPU if the list is empty.
    pub fn of(&self, case: &Case, gpus: &[usize]) -> Vec<&KnownFailure> {
        let holds = |&entry: &usize| {
            let mut all = self.holds_on[entry].iter().enumerate();
            all.any(|(gpu, &holds)| holds && (gpus.is_empty() || gpus.contains(&gpu)))
        };
        let entries = self.known.matching(&case.id, &case.stem).into_iter().filter(holds);
        entries.map(|entry| &self.known.entries[entry]).collect()
    }
}

fn entry(item: &Item) -> Option<KnownFailure> {
    item.table(&ENTRY, |table| {
        let cases = table.required("cases", |item| item.filled_list(globs));
        let outcome = table.required("outcome", |item| item.word(&OUTCOMES));
        let reason = table.required("reason", Item::filled_text);
        let when = table.optional("when", Item::formula);
        let message = table.optional("message", |item| match outcome {
            Some(Status::Skip) => {
                item.refuse("a case that is skipped has no failure to match", "remove `message`")
            }
            _ => item.filled_text(),
        });
        let (cases, outcome, reason) = (cases?, outcome?, reason?);
        let globs = cases.value.into_iter().flatten().collect();
        Some(KnownFailure { span: cases.span, globs, when, outcome, message, reason })
    })
}

/// Reads an entry of `cases` both as a glob and literally, so that an id with brackets matches too.
fn globs(item: &Item) -> Option<Vec<Glob>> {
    let text = item.filled_text()?;
    let literal = Some(literal_glob(&text)).filter(|literal| *literal != text);
    let globs: Result<_, _> = [text].iter().chain(&literal).map(|glob| Glob::new(glob)).collect();
    let help = "write a glob such as \"specs/copy*\"";
    globs.map_or_else(|error| item.refuse(error.to_string(), help), Some)
}
