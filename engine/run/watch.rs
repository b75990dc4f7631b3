//! Which cases a change of files affects.
//!
//! Files are polled, which also works on a shared file system and in a container.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::{CaseResult, Entry, Interrupt, Suite};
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
}

impl Seen {
    fn now(path: &Path) -> Self {
        let stamp = Stamp::of(path);
        let is_small =
            path.metadata().is_ok_and(|about| about.is_file() && about.len() <= MOST_HASHED_BYTES);
        Self {
            stamp,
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
    inputs: Vec<PathBuf>,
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
        if !self.files.contains_key(path) {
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
        let inputs =
            Vec::from_iter(own.map(|path| path.to_path_buf()).chain(result.inputs.clone()));
        inputs.iter().for_each(|path| self.add(path, read_after));
        self.cases.insert(result.id.clone(), Basis { spec: Arc::clone(&result.files), inputs });
    }

    /// Keeps the entries that are new or affected, and forgets the changes.
    pub fn keep_affected(&mut self, suite: &mut Suite) {
        let changed = std::mem::take(&mut self.changed);
        suite.entries.retain(|entry| {
            self.cases.get(entry.id()).is_none_or(|Basis { spec, inputs }| {
                let files = if let Entry::Case(case, _) = entry { &case.files[..] } else { &[] };
                **spec != *files || inputs.iter().any(|path| changed.contains(path))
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
            (*seen, has_moved) = (now, true);
        }
        has_moved
    }
}
