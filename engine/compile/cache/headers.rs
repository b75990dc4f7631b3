//! Follows a source's includes, to find every path at which a header would change its compile.
//!
//! Each name is tried in every folder, not just up to the first that has it. That makes the order
//! of the search irrelevant, and notices a new header that would shadow an old one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::directives::{has_include_names, included_names};
use super::search::Search;
use super::snapshot::Snapshot;
use crate::module::Request;
use crate::source::Skipped;

/// Scans for headers, which hiprtc and NVRTC do not report. `None` if they cannot all be known.
pub fn scan(request: &Request, search: &Search) -> Option<Snapshot> {
    let (mut names, mut has_include_tests) = (search.forced.clone(), Vec::new());
    let macros = request.defines.iter().map(|(_, value)| value).chain(&request.options);
    // A `-D` macro can hide an include or `__TIME__` just as a `#define` can, so scan those too.
    let macros = Vec::from_iter(macros.map(|value| format!("#define {value}")));
    for text in macros.iter().chain([&request.source.text]) {
        names.extend(included_names(text.as_bytes())?);
        has_include_tests.extend(has_include_names(text.as_bytes()));
    }

    let skipped = Skipped::by(request);
    let mut snapshot = Snapshot::default();
    let mut scanned = HashSet::new();
    let mut pending = vec![(request.source.path.parent()?.to_owned(), names)];
    while let Some((own_folder, names)) = pending.pop() {
        let folders = || search.folders.iter().chain([&own_folder]);
        let names = names.iter().flat_map(spellings).filter(|name| !skipped.contains(name));
        for path in names.flat_map(|name| folders().map(move |folder| folder.join(&name))) {
            let Some(text) = snapshot.watch(&path)? else { continue };
            let folder = path.parent()?;
            // Compare real paths, or a header that includes itself through `..` would never end.
            if scanned.insert(folder.canonicalize().ok()?.join(path.file_name()?)) {
                pending.push((folder.to_owned(), included_names(&text)?));
                has_include_tests.extend(has_include_names(&text));
            }
        }
    }
    // In its own folders, the compiler reports the headers that it reads, but not those that
    // `__has_include` only tests for. So those paths are watched here.
    for folder in &search.installations {
        for name in &has_include_tests {
            snapshot.watch(&folder.join(name))?;
        }
    }
    Some(snapshot)
}

/// `name` as written, and with any backslashes as slashes, since a compiler may accept either.
fn spellings(name: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let text = name.as_ref().to_string_lossy();
    let slashed = text.contains('\\').then(|| text.replace('\\', "/").into());
    slashed.into_iter().chain([name.as_ref().to_owned()])
}

/// Adds the headers that the compiler says it read. `None` if one is missing or cannot be tracked.
pub fn with_reported(
    mut snapshot: Snapshot,
    reported: &[PathBuf],
    search: &Search,
) -> Option<Snapshot> {
    for header in reported {
        let header = std::path::absolute(header).ok()?;
        snapshot.watch(&header)?;
        if !snapshot.has_file(&header) {
            return None;
        }
        // The `#include` named some tail of this path. A new file of that name could shadow it.
        for above in header.ancestors().skip(1) {
            let name: &Path = header.strip_prefix(above).ok()?;
            for folder in &search.folders {
                snapshot.watch(&folder.join(name))?;
            }
        }
    }
    Some(snapshot)
}
