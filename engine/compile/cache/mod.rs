//! The cache of compiled modules. It may miss for any reason, but must never return stale code.
//!
//! An entry's key is a hash of all that is known before a compile. The entry also lists each path
//! where the compiler found or could have found a header, and is used only if none has changed.

pub(super) mod directives;
mod disk;
pub mod headers;
pub(super) mod search;
mod snapshot;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub use directives::written_names;
use disk::Disk;
pub use search::Search;
use serde::{Deserialize, Serialize};
use snapshot::Snapshot;
use walkdir::{DirEntry, WalkDir};

use crate::llvm_profile::profile;
use crate::module::{CompileError, Compiler, Image, Request};
use crate::os::{Stamp, lock};

/// Bounds a long-lived worker's memory. Entries that are dropped stay on disk.
const MAX_IN_MEMORY: usize = 256;

type Key = blake3::Hash;

#[derive(Serialize, Deserialize)]
struct Entry {
    headers: Snapshot,
    image: Arc<Image>,
}

/// Compiled images, in memory and on disk.
pub struct Cache {
    disk: Option<Disk>,
    in_memory: Mutex<HashMap<Key, Arc<Entry>>>,
    /// The stamp (inode, size and times) of each compiler file when this process first saw it.
    first_stamps: Mutex<HashMap<PathBuf, Option<Stamp>>>,
}

impl Cache {
    /// The cache in `HIPSCEN_CACHE_DIR`, else in the user's cache folder, else in memory alone.
    pub fn from_env() -> Self {
        Self::new(folder(|name| std::env::var_os(name)))
    }

    fn new(folder: Option<PathBuf>) -> Self {
        Self {
            disk: folder.map(|folder| Disk(folder.join("kernels"))),
            in_memory: Mutex::default(),
            first_stamps: Mutex::default(),
        }
    }

    /// Compiles `request`, unless a current image is cached. A cache failure only costs a compile.
    pub fn compile(
        &self,
        compiler: &dyn Compiler,
        request: &Request,
    ) -> Result<Arc<Image>, CompileError> {
        let keyed = Search::of(request)
            .and_then(|search| Some((self.key(compiler, request, &search)?, search)));
        let Some((key, search)) = keyed else {
            return Ok(Arc::new(compiler.compile(request)?.0));
        };
        if let Some(image) = self.find(key) {
            return Ok(image);
        }

        let started = SystemTime::now();
        // Listing the compiler's folders runs the compiler, so it is done only on a miss.
        let full_search = compiler.folders().map(|own| search.clone().with_compilers(request, own));
        let before =
            full_search.as_ref().and_then(|full_search| headers::scan(request, full_search));
        let (image, reported) = compiler.compile(request)?;
        let image = Arc::new(image);
        if let Some((scanned, full_search)) = before.zip(full_search)
            && let Some(headers) = headers::with_reported(scanned, &reported, &full_search)
            && headers.is_untouched_since(started)
            && self.key(compiler, request, &search) == Some(key)
        {
            let entry = Entry { headers, image: Arc::clone(&image) };
            if let Some(disk) = &self.disk {
                // A full or read-only disk is no reason to fail a case.
                let _ = disk.write(key, &entry);
            }
            self.keep_in_memory(key, entry);
        }
        Ok(image)
    }

    fn key(&self, compiler: &dyn Compiler, request: &Request, search: &Search) -> Option<Key> {
        let mut files = Vec::new();
        for path in compiler.files() {
            let stamp = Stamp::of(&path);
            // If a library was replaced on disk, this process still runs the old one: use no cache.
            if *lock(&self.first_stamps).entry(path.clone()).or_insert(stamp) != stamp {
                return None;
            }
            files.push((path, stamp));
        }
        // A rebuilt hipscen keeps its version, so its executable's stamp is in the key too. We open
        // `/proc/self/exe` because under valgrind, `stat` on that path does not reach hipscen.
        let program = std::fs::File::open("/proc/self/exe").and_then(|file| file.metadata()).ok();
        let hipscen = (env!("CARGO_PKG_VERSION"), program.as_ref().map(Stamp::from));
        let parts = (hipscen, files, compiler.settings(), request, profile_hash(request), search);
        Some(blake3::hash(&rmp_serde::to_vec(&parts).ok()?))
    }

    fn find(&self, key: Key) -> Option<Arc<Image>> {
        let in_memory = lock(&self.in_memory).get(&key).cloned();
        if let Some(entry) = in_memory.filter(|entry| entry.headers.is_current()) {
            return Some(Arc::clone(&entry.image));
        }
        let entry = self.disk.as_ref()?.read(key).filter(|entry| entry.headers.is_current())?;
        let image = Arc::clone(&entry.image);
        self.keep_in_memory(key, entry);
        Some(image)
    }

    fn keep_in_memory(&self, key: Key, entry: Entry) {
        let mut in_memory = lock(&self.in_memory);
        if in_memory.len() >= MAX_IN_MEMORY {
            in_memory.clear();
        }
        in_memory.insert(key, Arc::new(entry));
    }
}

/// The hash of the LLVM profile that `request` is optimised by. An unreadable file counts as empty,
/// which is safe since an empty profile and an unreadable one both fail the compile.
pub fn profile_hash(request: &Request) -> Option<String> {
    let contents = profile::contents(request.profiling.profile.as_ref()?).unwrap_or_default();
    Some(blake3::hash(&contents).to_string())
}

/// The user's files that could affect a compile: headers, missing headers, and the profile. If a
/// computed include or an unknown option hides the headers, all likely files are listed.
pub fn inputs_of(request: &Request) -> Vec<PathBuf> {
    let mut paths = scanned_paths(request).unwrap_or_else(|| {
        let folders =
            request.include_dirs.iter().map(PathBuf::as_path).chain([request.source.folder()]);
        folders.flat_map(possible_headers).chain(headers_of(request)).collect()
    });
    paths.extend(request.profiling.profile.clone());
    paths
}

/// The user's headers that the source's includes are known to reach, with no guess at others.
pub fn headers_of(request: &Request) -> Vec<PathBuf> {
    let without_options = || scanned_paths(&Request { options: Vec::new(), ..request.clone() });
    scanned_paths(request).or_else(without_options).unwrap_or_default()
}

fn scanned_paths(request: &Request) -> Option<Vec<PathBuf>> {
    headers::scan(request, &Search::named_by(request)?).map(Snapshot::into_paths)
}

/// Every file in `folder`, and the files with a header's extension up to three folders below it.
fn possible_headers(folder: &Path) -> impl Iterator<Item = PathBuf> {
    const ENDINGS: [&str; 6] = ["h", "hh", "hpp", "cuh", "inc", "inl"];
    let is_header = |path: &Path| ENDINGS.iter().any(|it| path.extension() == Some(it.as_ref()));
    let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).min_depth(1).max_depth(4).into_iter().filter_entry(is_shown);
    let likely = entries.flatten().filter(move |it| it.depth() == 1 || is_header(it.path()));
    likely.map(DirEntry::into_path).filter(|path| path.is_file())
}

fn folder(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let path = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = path("HIPSCEN_CACHE_DIR") {
        return std::path::absolute(chosen).ok();
    }
    // The XDG specification says to ignore a relative path.
    let caches = path("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    Some(caches.or_else(|| Some(path("HOME")?.join(".cache")))?.join("hipscen"))
}
