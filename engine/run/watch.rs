//! Which cases a change of files affects.
//!
//! Files are polled, which also works on a shared file system and in a container.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::{CaseResult, Entry, Interrupt, Status, Suite};
use crate::kernel::Stamp;
use crate::spec::SourceFile;

const QUICKEST_POLL: Duration = Duration::from_millis(5);
/// Looking takes no more than one part in this many of the time.
const REST_PER_LOOK: u32 = 20;
const SEARCH_INTERVAL: Duration = Duration::from_millis(500);
/// A larger file is taken to have changed whenever its stamp has.
const MOST_HASHED_BYTES: u64 = 64 << 20;

/// A file as it was last seen.
struct Seen {
    stamp: Option<Stamp>,
    hash: Option<blake3::Hash>,
    /// The last run saw it written, as each does a file that a case writes.
    was_written_in_a_run: bool,
    /// It is known only as text that a case checks, and may have written itself.
    may_be_a_log: bool,
}

impl Seen {
    fn now(path: &Path) -> Self {
        let stamp = Stamp::of(path);
        let is_small =
            path.metadata().is_ok_and(|about| about.is_file() && about.len() <= MOST_HASHED_BYTES);
        Self {
            stamp,
            was_written_in_a_run: false,
            may_be_a_log: false,
            hash: is_small
                .then(|| std::fs::read(path).ok())
                .flatten()
                .map(|bytes| blake3::hash(&bytes)),
        }
    }
}

/// What a case's last result was made from.
struct Basis {
    spec: Arc<[SourceFile]>,
    inputs: HashSet<PathBuf>,
}

#[derive(Default)]
pub struct Watch {
    files: HashMap<PathBuf, Seen>,
    cases: HashMap<String, Basis>,
    changed: HashSet<PathBuf>,
}

impl Watch {
    /// Starts to watch a file. One that has changed since `read_after` may have been read too soon.
    pub fn add(&mut self, path: &Path, read_after: SystemTime) {
        if self.files.get(path).is_none_or(|seen| seen.may_be_a_log) {
            let seen = Seen::now(path);
            if seen.stamp.is_some_and(|stamp| !stamp.is_settled_at(read_after)) {
                self.changed.insert(path.to_owned());
            }
            self.files.insert(path.to_owned(), seen);
        }
    }

    pub fn has_changed(&self, path: &Path) -> bool {
        self.changed.contains(path)
    }

    pub fn note(&mut self, result: &CaseResult, read_after: SystemTime) {
        let places =
            result.diagnostics.iter().flat_map(|finding| &finding.span).map(|span| &span.file);
        let own = result.files.iter().map(|file| &file.path).chain(&result.path).chain(places);
        // A case that goes wrong may stop before it names the file that would mend it.
        let earlier = self.cases.remove(&result.id).filter(|_| result.status() != Status::Pass);
        let mut inputs = earlier.map(|basis| basis.inputs).unwrap_or_default();
        for path in own.map(|path| path.to_path_buf()).chain(result.inputs.clone()) {
            self.add(&path, read_after);
            inputs.insert(path);
        }
        // A log that the case writes may differ each time, so only a later change to it counts.
        for path in &result.text_files {
            if self.files.get(path).is_none_or(|seen| seen.may_be_a_log) {
                self.files.insert(path.clone(), Seen { may_be_a_log: true, ..Seen::now(path) });
            }
            inputs.insert(path.clone());
        }
        if result.status() != Status::Cancelled {
            self.cases.insert(result.id.clone(), Basis { spec: Arc::clone(&result.files), inputs });
        }
    }

    /// Keeps the entries that are new or affected, and forgets the changes.
    pub fn keep_affected(&mut self, suite: &mut Suite) {
        let changed = std::mem::take(&mut self.changed);
        suite.entries.retain(|entry| {
            self.cases.get(entry.id()).is_none_or(|Basis { spec, inputs }| {
                let files = if let Entry::Case(case, _) = entry { &case.files[..] } else { &[] };
                **spec != *files || !inputs.is_disjoint(&changed)
            })
        });
    }

    /// Makes every case count as new, whatever has changed.
    pub fn forget_cases(&mut self) {
        self.cases.clear();
        self.changed.clear();
    }

    /// Until a file has changed and is at rest, or `has_other_specs` holds. False on an interrupt.
    pub fn wait(&mut self, interrupt: &Interrupt, has_other_specs: impl Fn() -> bool) -> bool {
        self.distrust_writes_during_the_run();
        let (mut searched, mut rest) = (Instant::now(), QUICKEST_POLL);
        while !interrupt.comes_within(rest) {
            let began = Instant::now();
            let is_at_rest = !self.look();
            rest = QUICKEST_POLL.max(began.elapsed() * REST_PER_LOOK);
            if is_at_rest && !self.changed.is_empty() {
                return true;
            } else if is_at_rest && searched.elapsed() > SEARCH_INTERVAL {
                searched = Instant::now();
                if has_other_specs() {
                    return true;
                }
                searched += searched.elapsed() * REST_PER_LOOK;
            }
        }
        false
    }

    /// A case may have read an edit that has since been undone.
    fn distrust_writes_during_the_run(&mut self) {
        for (path, seen) in &mut self.files {
            let was_written = Stamp::of(path) != seen.stamp;
            if !std::mem::replace(&mut seen.was_written_in_a_run, was_written) && was_written {
                self.changed.insert(path.clone());
            }
        }
    }

    /// Whether any file is not as it was. One that is saved with the same bytes affects nothing.
    fn look(&mut self) -> bool {
        let mut has_moved = false;
        for (path, seen) in
            self.files.iter_mut().filter(|(path, seen)| Stamp::of(path) != seen.stamp)
        {
            let now = Seen::now(path);
            if now.hash.is_none() || now.hash != seen.hash {
                self.changed.insert(path.clone());
            }
            (seen.stamp, seen.hash, has_moved) = (now.stamp, now.hash, true);
        }
        has_moved
    }
}
