//! Keeps a case's output and buffers in a folder under `--artifacts`. No file there is replaced.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::capture::Capture;
use crate::spec::{Channel, Word};

/// The most bytes of an id that go into a folder's name, well under any file system's limit.
const READABLE_BYTES: usize = 100;

/// Makes a new folder for a case. If an earlier run has taken the name, a number is added.
pub fn make_folder(root: &Path, id: &str) -> io::Result<PathBuf> {
    std::fs::create_dir_all(root)?;
    let name = folder_name(id);
    let (mut folder, mut number) = (root.join(&name), 1);
    loop {
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            made => return made.map(|()| folder),
        }
        folder = root.join(format!("{name}.{number}"));
    }
}

/// Saves a case's output in `folder`, with the buffers that its worker left in `mismatch_folder`.
pub fn keep(folder: &Path, capture: &Capture, mismatch_folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let output = capture.read()?;
    for channel in [Channel::Stdout, Channel::Stderr] {
        let name = format!("{}.txt", channel.name());
        std::fs::write(free_path(folder, name.as_ref()), output.on(channel, None))?;
    }
    let files = mismatch_folder.read_dir().into_iter().flatten().flatten();
    for file in files.filter(|file| file.path().extension().is_some_and(|it| it == "npy")) {
        let (from, to) = (file.path(), free_path(folder, &file.file_name()));
        std::fs::rename(&from, &to).or_else(|_| std::fs::copy(&from, &to).map(drop))?;
    }
    Ok(())
}

/// An unused path for `name`. The `--wrapper` tool runs in this folder, and may have used the name.
fn free_path(folder: &Path, name: &OsStr) -> PathBuf {
    let numbered = (2..).map(|number| folder.join(format!("{number}.{}", name.display())));
    let mut paths = std::iter::once(folder.join(name)).chain(numbered);
    paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// A safe name for a folder: the id's words, and a hash that tells apart ids with the same words.
pub fn folder_name(id: &str) -> String {
    let words = id.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let readable: String = words.filter(|word| !word.is_empty()).flat_map(|w| [w, "-"]).collect();
    let end = readable[readable.len().saturating_sub(READABLE_BYTES)..].trim_start_matches('-');
    format!("{end}{}", &blake3::hash(id.as_bytes()).to_hex()[..8])
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn folder_names_are_safe_and_distinct_for_any_id() {
        let long = "x".repeat(999);
        let ids = ["a/b", "a-b", "A/b", "../../b", "/", "", "-rf", "é\n$(x)", &long, &long[1..]];
        let names = ids.map(folder_name);
        let distinct = HashSet::<_>::from_iter(names.iter().map(|name| name.to_lowercase()));
        assert_eq!(distinct.len(), ids.len());
        let plain = regex::Regex::new("^[0-9A-Za-z_][0-9A-Za-z_-]{7,110}$").unwrap();
        assert!(names.iter().all(|name| plain.is_match(name)), "{names:?}");
    }
}
