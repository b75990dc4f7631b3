//! The folders that keep each case's files. Nothing in them is ever replaced or removed.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::capture::Capture;
use crate::spec::{Channel, Word};

/// Of a folder's name, which leaves room for the rest under any file system's limit.
const READABLE_BYTES: usize = 100;

/// Makes a new folder for a case. Where an earlier run has left one, it is numbered.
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

/// Copies a case's output, and the buffers that its worker has left in `evidence`.
pub fn keep(folder: &Path, capture: &Capture, evidence: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let output = capture.read()?;
    for channel in [Channel::Stdout, Channel::Stderr] {
        let name = format!("{}.txt", channel.name());
        std::fs::write(free_path(folder, name.as_ref()), output.on(channel, None))?;
    }
    let files = evidence.read_dir().into_iter().flatten().flatten();
    files.filter(|file| file.path().extension().is_some_and(|ending| ending == "npy")).try_for_each(
        |file| {
            let target = free_path(folder, &file.file_name());
            std::fs::rename(file.path(), &target)
                .or_else(|_| std::fs::copy(file.path(), target).map(drop))
        },
    )
}

/// A wrapper works in the case's folder, and may have taken a name. A number then goes before it.
fn free_path(folder: &Path, name: &OsStr) -> PathBuf {
    let numbered = (2..).map(|number| folder.join(format!("{number}.{}", name.display())));
    let mut paths = std::iter::once(folder.join(name)).chain(numbered);
    paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// The id's words, and a hash to tell apart ids that have the same ones.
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
    fn names_are_plain_and_distinct() {
        let long = "x".repeat(999);
        let ids = ["a/b", "a-b", "A/b", "../../b", "/", "", "-rf", "é\n$(x)", &long, &long[1..]];
        let names = ids.map(folder_name);
        assert_eq!(
            HashSet::<_>::from_iter(names.iter().map(|n| n.to_lowercase())).len(),
            ids.len()
        );
        let plain = regex::Regex::new("^[0-9A-Za-z_][0-9A-Za-z_-]{7,110}$").unwrap();
        assert!(names.iter().all(|name| plain.is_match(name)), "{names:?}");
    }
}
