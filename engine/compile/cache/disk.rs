//! Reads and writes the compile cache's entries. Each is a file: a checksum, and then MessagePack.
//!
//! A file is renamed into place once it is complete, so readers and writers need no lock. Nothing
//! is synced, since the checksum catches a file that a power cut has damaged.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use super::{Entry, Key};

const ENTRY_SUFFIX: &str = ".hipscen-image";
const PARTIAL_SUFFIX: &str = ".hipscen-partial";
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// About one write in this many also removes the expired files.
const CLEAN_EVERY: u8 = 32;

pub struct Disk(pub PathBuf);

impl Disk {
    /// `None` if the entry is missing or damaged.
    pub fn read(&self, key: Key) -> Option<Entry> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (stored, payload) = bytes.split_first_chunk()?;
        (checksum(key, payload) == *stored).then(|| rmp_serde::from_slice(payload).ok())?
    }

    pub fn write(&self, key: Key, entry: &Entry) -> io::Result<()> {
        // Entries are code that will be run, so a new folder is private: no other user can add one.
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        if key.as_bytes()[0].is_multiple_of(CLEAN_EVERY) {
            self.remove_expired()?;
        }
        let payload = rmp_serde::to_vec(entry).map_err(io::Error::other)?;
        let mut file = tempfile::Builder::new().suffix(PARTIAL_SUFFIX).tempfile_in(&self.0)?;
        file.write_all(checksum(key, &payload).as_bytes())?;
        file.write_all(&payload)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Removes entries, and killed writers' partial files, that are older than `LIFETIME`.
    pub fn remove_expired(&self) -> io::Result<()> {
        for file in fs::read_dir(&self.0)?.flatten() {
            let name = file.file_name();
            let name = name.to_string_lossy();
            let is_ours = name.ends_with(ENTRY_SUFFIX) || name.ends_with(PARTIAL_SUFFIX);
            let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            if is_ours && age().is_some_and(|age| age > LIFETIME) {
                // Another run may already have removed it.
                let _ = fs::remove_file(file.path());
            }
        }
        Ok(())
    }

    fn path(&self, key: Key) -> PathBuf {
        self.0.join(format!("{key}{ENTRY_SUFFIX}"))
    }
}

/// The checksum includes the key, so an intact entry under another key's name fails it too.
fn checksum(key: Key, payload: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), payload)
}
