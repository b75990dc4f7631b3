//! Reads and writes the files of a built suite: `suite.json`, entries as JSON, and blobs of code.
//! Each file is renamed into place once it is complete, so concurrent writers need no lock.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::BuiltError;
use super::format::{Entry, MODULE, SUITE, VERSION, hash};
use crate::os::atomic_file;

const SUITE_FILE: &str = "suite.json";
const PARTIAL_PREFIX: &str = ".partial-";

pub struct BuiltFolder(PathBuf);

impl BuiltFolder {
    /// Starts a suite in a new or empty folder, or opens the suite that is there.
    pub fn create(root: &Path) -> Result<Self, BuiltError> {
        let failed = |error| BuiltError::io(root, error);
        fs::create_dir_all(root).map_err(failed)?;
        let mut files = fs::read_dir(root).map_err(failed)?.flatten();
        // A concurrent build writes `suite.json` first, so a folder of only partial files is new.
        if files.all(|file| file.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX)) {
            let suite_file = json!({ "format": SUITE, "version": VERSION });
            write(&root.join(SUITE_FILE), format!("{suite_file:#}\n").as_bytes())?;
        }
        Self::open(root).map_err(|error| match error {
            BuiltError::NotASuite(root) => BuiltError::Occupied(root),
            other => other,
        })
    }

    pub fn open(root: &Path) -> Result<Self, BuiltError> {
        let suite_file = root.join(SUITE_FILE);
        if !suite_file.is_file() || read_document(&suite_file, SUITE)?.is_none() {
            return Err(BuiltError::NotASuite(root.to_owned()));
        }
        std::path::absolute(root).map(Self).map_err(|error| BuiltError::io(root, error))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn write_entry(&self, name: &str, entry: &Entry) -> Result<(), BuiltError> {
        let path = self.folder_for(&entry.inputs.source).join(format!("{name}.json"));
        let entry = json!(entry);
        let checksum = hash(entry.to_string().as_bytes());
        let document =
            json!({ "format": MODULE, "version": VERSION, "checksum": checksum, "entry": entry });
        write(&path, format!("{document:#}\n").as_bytes())
    }

    /// Every entry that was built from `source`, a path relative to the spec's folder.
    pub fn entries(&self, source: &str) -> Result<Vec<Entry>, BuiltError> {
        let folder = self.folder_for(source);
        let mut paths = match fs::read_dir(&folder) {
            Ok(files) => Vec::from_iter(files.flatten().map(|file| file.path())),
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(BuiltError::io(&folder, error)),
        };
        paths.retain(|path| path.extension() == Some("json".as_ref()));
        paths.sort();
        paths.iter().map(|path| read_entry(path)).collect()
    }

    /// Stores `bytes` under their hash, and returns that name.
    pub fn write_blob(&self, bytes: &[u8]) -> Result<String, BuiltError> {
        let name = hash(bytes);
        write(&self.0.join("blobs").join(&name), bytes).map(|()| name)
    }

    pub fn blob(&self, name: &str) -> Result<Vec<u8>, BuiltError> {
        let checksum = blake3::Hash::from_hex(name)
            .map_err(|_| BuiltError::damaged(&self.0, "an entry names no blob"))?;
        let path = self.0.join("blobs").join(name);
        let bytes = read(&path)?;
        if blake3::hash(&bytes) != checksum {
            return Err(BuiltError::damaged(&path, "its checksum is wrong"));
        }
        Ok(bytes)
    }

    fn folder_for(&self, source: &str) -> PathBuf {
        self.0.join("modules").join(hash(source.as_bytes()))
    }
}

fn read_entry(path: &Path) -> Result<Entry, BuiltError> {
    let mut document = read_document(path, MODULE)?
        .ok_or_else(|| BuiltError::damaged(path, "it is not an entry"))?;
    let entry = document["entry"].take();
    if document["checksum"] != hash(entry.to_string().as_bytes()) {
        return Err(BuiltError::damaged(path, "its checksum is wrong"));
    }
    serde_json::from_value(entry).map_err(|error| BuiltError::damaged(path, error))
}

/// The JSON object at `path`, or `None` if its `format` field is not `format`.
fn read_document(path: &Path, format: &str) -> Result<Option<Value>, BuiltError> {
    let document: Value =
        serde_json::from_slice(&read(path)?).map_err(|error| BuiltError::damaged(path, error))?;
    match document["version"].as_u64() {
        _ if document["format"] != format => Ok(None),
        Some(VERSION) => Ok(Some(document)),
        Some(version) if version > VERSION => {
            Err(BuiltError::NewerFormat { path: path.to_owned(), version })
        }
        _ => Err(BuiltError::damaged(path, "it has no version")),
    }
}

fn read(path: &Path) -> Result<Vec<u8>, BuiltError> {
    // Only regular files: reading a device or a pipe could block for ever.
    if !path.is_file() {
        return Err(BuiltError::damaged(path, "there is no such file"));
    }
    fs::read(path).map_err(|error| BuiltError::io(path, error))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), BuiltError> {
    let folder = path.parent().unwrap_or(path);
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // Another user may run the suite, so the file gets ordinary permissions, not private ones.
        let mut file = atomic_file::builder().prefix(PARTIAL_PREFIX).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| BuiltError::io(path, error))
}
