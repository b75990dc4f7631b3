//! Tells `run --watch` when files have changed, and which cases that affects. It learns each case's
//! files from the case's result.
//!
//! Files are polled, since that also works on a shared file system and in a container.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::{CaseResult, Interrupt};
use crate::diagnostic::Status;
use crate::os::{Stamp, real_path};
use crate::spec::SourceFile;
use crate::suite::{Entry, Suite};

const QUICKEST_POLL: Duration = Duration::from_millis(5);
/// The watcher sleeps this many times as long as a poll takes, which limits its use of the CPU.
const REST_PER_POLL: u32 = 20;
/// How often to search for specs that have been added or removed.
const SEARCH_INTERVAL: Duration = Duration::from_millis(500);
/// A larger file is not hashed, and counts as changed whenever its stamp (its metadata) changes.
const MOST_HASHED_BYTES: u64 = 64 << 20;
/// The same limit for files that an `exec` step's program may use, which can number thousands.
const MOST_HASHED_PROGRAM_BYTES: u64 = 1 << 20;
/// A program's file that is written in this many runs in a row is taken to be the program's output,
/// and starts no further run.
const WRITES_OF_AN_OUTPUT: usize = 3;

/// Why a file is watched. If several reasons apply, the last in this list counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    /// A program may run or read the file, and may also write it.
    ByProgram,
    /// A case checks the file as text, and may have written it itself.
    Log,
    Input,
}

/// A file as it was last seen.
struct Seen {
    stamp: Option<Stamp>,
    hash: Option<blake3::Hash>,
    used: Use,
    /// Whether the file was written during the last run, as a case's own output always is.
    was_written_in_a_run: bool,
    /// How many runs have written the file. A run that an edit started, and that does not write the
    /// file, resets the count.
    writes: usize,
}

impl Seen {
    fn now(path: &Path, used: Use) -> Self {
        let stamp = Stamp::of(path);
        let most =
            if used == Use::ByProgram { MOST_HASHED_PROGRAM_BYTES } else { MOST_HASHED_BYTES };
        let is_small = path.metadata().is_ok_and(|about| about.is_file() && about.len() <= most);
        let bytes = is_small.then(|| std::fs::read(path).ok()).flatten();
        let hash = bytes.map(|bytes| blake3::hash(&bytes));
        Self { stamp, hash, used, was_written_in_a_run: false, writes: 0 }
    }

    /// Reads the file again, and says whether its contents may have changed.
    fn refresh(&mut self, path: &Path) -> bool {
        let Self { stamp, hash, .. } = Self::now(path, self.used);
        self.stamp = stamp;
        std::mem::replace(&mut self.hash, hash) != hash || hash.is_none()
    }
}

/// The spec's text and the other files that a case's last result depended on.
struct Dependencies {
    spec: Arc<[SourceFile]>,
    inputs: HashSet<PathBuf>,
}

#[derive(Default)]
pub struct FileWatcher {
    files: HashMap<PathBuf, Seen>,
    cases: HashMap<String, Dependencies>,
    changed: HashSet<PathBuf>,
    /// How many runs in a row have ended with a program's file changed.
    repeats: usize,
}

impl FileWatcher {
    /// Starts to watch a file. The run read it at some time after `read_after`, so a file that was
    /// written since then counts as changed.
    pub fn add(&mut self, path: &Path, read_after: SystemTime) {
        self.add_as(Use::Input, path, read_after);
    }

    fn add_as(&mut self, used: Use, path: &Path, read_after: SystemTime) {
        if self.files.get(path).is_none_or(|seen| seen.used < used) {
            // A new file inherits the count, or a program that makes one in each run never settles.
            let writes = self.repeats.min(WRITES_OF_AN_OUTPUT - 1);
            let seen = Seen { writes, ..Seen::now(path, used) };
            if seen.stamp.is_some_and(|stamp| !stamp.is_settled_at(read_after)) {
                self.changed.insert(path.to_owned());
            }
            self.files.insert(path.to_owned(), seen);
        }
    }

    pub fn has_changed(&self, path: &Path) -> bool {
        self.changed.contains(path)
    }

    /// Watches all the files that a finished case depends on.
    pub fn note(&mut self, result: &CaseResult, read_after: SystemTime) {
        let CaseResult { info, diagnostics, watched, .. } = result;
        let places = diagnostics.iter().flat_map(|finding| &finding.span).map(|span| &span.file);
        let own = info.files.iter().map(|file| &file.path).chain(&info.path).chain(places);
        // A case that fails may stop before it names all its files, so the earlier ones are kept.
        let earlier = self.cases.remove(&info.id).filter(|_| result.status() != Status::Pass);
        let mut inputs = earlier.map(|dependencies| dependencies.inputs).unwrap_or_default();
        for path in own.map(|path| path.to_path_buf()).chain(watched.inputs.clone()) {
            self.add(&path, read_after);
            inputs.insert(path);
        }
        // A log that the case writes may differ each time, so only a later change to it counts.
        for path in watched.text_files.iter().flat_map(|path| [path.clone(), real_path(path)]) {
            if self.files.get(&path).is_none_or(|seen| seen.used <= Use::Log) {
                self.files.insert(path.clone(), Seen::now(&path, Use::Log));
            }
            inputs.insert(path);
        }
        for path in &watched.program_files {
            self.add_as(Use::ByProgram, path, read_after);
            inputs.insert(path.clone());
        }
        if result.status() != Status::Cancelled {
            let spec = Arc::clone(&info.files);
            self.cases.insert(info.id.clone(), Dependencies { spec, inputs });
        }
    }

    /// Keeps the entries that are new or affected, and forgets the changes.
    pub fn keep_affected(&mut self, suite: &mut Suite) {
        let changed = std::mem::take(&mut self.changed);
        suite.entries.retain(|entry| {
            self.cases.get(entry.id()).is_none_or(|Dependencies { spec, inputs }| {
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

    /// Waits until a file has changed and is no longer being written, or until `has_other_specs`
    /// holds. Gives false on an interrupt.
    pub fn wait(&mut self, interrupt: &Interrupt, has_other_specs: impl Fn() -> bool) -> bool {
        let (mut searched, mut rest) = (Instant::now(), QUICKEST_POLL);
        while !interrupt.comes_within(rest) {
            let began = Instant::now();
            let is_at_rest = !self.poll();
            rest = QUICKEST_POLL.max(began.elapsed() * REST_PER_POLL);
            if is_at_rest && !self.changed.is_empty() {
                return true;
            } else if is_at_rest && searched.elapsed() > SEARCH_INTERVAL {
                searched = Instant::now();
                if has_other_specs() {
                    return true;
                }
                searched += searched.elapsed() * REST_PER_POLL;
            }
        }
        false
    }

    /// Counts each file that was written during the run as changed, even if the edit was undone,
    /// since a case may have read it. Gives the files that are newly taken to be programs' outputs.
    pub fn end_run(&mut self) -> Vec<PathBuf> {
        let mut outputs = Vec::new();
        for (path, seen) in &mut self.files {
            let was_written = Stamp::of(path) != seen.stamp;
            if !std::mem::replace(&mut seen.was_written_in_a_run, was_written) && was_written {
                self.changed.insert(path.clone());
            }
            if seen.used == Use::ByProgram && (was_written || self.changed.contains(path)) {
                seen.writes += 1;
                if seen.writes >= WRITES_OF_AN_OUTPUT {
                    seen.refresh(path);
                    self.changed.remove(path);
                    outputs.extend((seen.writes == WRITES_OF_AN_OUTPUT).then(|| path.clone()));
                }
            } else if self.repeats == 0 {
                seen.writes = 0;
            }
        }
        self.poll();
        let repeats = self.changed.iter().any(|path| self.files[path].used == Use::ByProgram);
        self.repeats = if repeats { self.repeats + 1 } else { 0 };
        outputs.sort();
        outputs
    }

    /// Says whether any stamp has changed. A file counts as changed only if its bytes differ.
    fn poll(&mut self) -> bool {
        let mut has_moved = false;
        let moved = self.files.iter_mut().filter(|(path, seen)| Stamp::of(path) != seen.stamp);
        for (path, seen) in moved {
            if seen.refresh(path) {
                self.changed.insert(path.clone());
            }
            has_moved = true;
        }
        has_moved
    }
}
