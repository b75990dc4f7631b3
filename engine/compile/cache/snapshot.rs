//! Records what is at a set of paths, to tell later whether any of them has changed.

use std::collections::BTreeMap;
use std::fs::{self};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::os::Stamp;

#[derive(Serialize, Deserialize)]
enum State {
    Absent,
    Folder,
    File { stamp: Stamp, hash: [u8; blake3::OUT_LEN] },
}

/// The state of each path that could have affected a compile.
#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot(BTreeMap<PathBuf, State>);

impl Snapshot {
    /// Records `path`, and returns its contents if it is a file that was not recorded before. The
    /// outer `None` means that it cannot be tracked, as with a pipe or an unreadable file.
    pub fn watch(&mut self, path: &Path) -> Option<Option<Vec<u8>>> {
        if self.0.contains_key(path) {
            return Some(None);
        }
        let Ok(metadata) = fs::metadata(path) else {
            // Record only the topmost missing folder, so that `is_current` checks fewer paths.
            let missing = path.ancestors().take_while(|above| !above.exists()).last()?;
            self.0.entry(missing.to_owned()).or_insert(State::Absent);
            return Some(None);
        };
        if metadata.is_dir() {
            self.0.insert(path.to_owned(), State::Folder);
            return Some(None);
        }
        let bytes = metadata.is_file().then(|| fs::read(path).ok())??;
        let state =
            State::File { stamp: Stamp::from(&metadata), hash: blake3::hash(&bytes).into() };
        self.0.insert(path.to_owned(), state);
        Some(Some(bytes))
    }

    /// Each file, with the hash of its contents.
    pub fn files(&self) -> impl Iterator<Item = (&Path, blake3::Hash)> {
        self.0.iter().filter_map(|(path, state)| match state {
            State::File { hash, .. } => Some((path.as_path(), (*hash).into())),
            State::Absent | State::Folder => None,
        })
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.0.into_keys().collect()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        matches!(self.0.get(path), Some(State::File { .. }))
    }

    /// Whether every path holds what it did. A file is read only if its metadata has changed.
    pub fn is_current(&self) -> bool {
        self.all_files(|path, then, now, hash| {
            now == then || fs::read(path).is_ok_and(|bytes| blake3::hash(&bytes) == *hash)
        })
    }

    /// Whether no file has been written since `time`, even with the same contents.
    pub fn is_untouched_since(&self, time: SystemTime) -> bool {
        self.all_files(|_, then, now, _| now == then && now.is_settled_at(time))
    }

    /// Whether each path holds the same kind of thing as before, and each file passes `test`.
    fn all_files(&self, test: impl Fn(&Path, Stamp, Stamp, &[u8; 32]) -> bool) -> bool {
        self.0.iter().all(|(path, state)| match (state, fs::metadata(path)) {
            (State::Absent, found) => found.is_err(),
            (State::Folder, Ok(found)) => found.is_dir(),
            (State::File { stamp, hash }, Ok(found)) => {
                found.is_file() && test(path, *stamp, Stamp::from(&found), hash)
            }
            (_, Err(_)) => false,
        })
    }
}
