//! Writes a file under a temporary name and then renames it, so it appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use tempfile::{Builder, NamedTempFile};

use super::scratch;
use super::sync::lock;

/// The most symbolic links that are followed in one path, as in Linux.
const MAX_LINKS: usize = 40;

/// A builder of temporary files to rename into place. They get the usual mode, not a private one.
pub fn builder<'a>() -> Builder<'a, 'a> {
    let mut builder = Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

/// The absolute path with all links followed, even for a file that does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        follow(PathBuf::new(), &absolute, &mut MAX_LINKS.clone())
    })
}

/// Walks `rest` from `place`, through links and through folders that are not there yet.
fn follow(mut place: PathBuf, rest: &Path, links_left: &mut usize) -> PathBuf {
    for part in rest.components() {
        match (part, place.join(part).read_link()) {
            (Component::ParentDir, _) => _ = place.pop(),
            (Component::CurDir, _) => {}
            (_, Ok(target)) if *links_left > 0 => {
                *links_left -= 1;
                place = follow(place, &target, links_left);
            }
            _ => place.push(part),
        }
    }
    place
}

/// Creates the folder of a file that is to be written, and returns the file's [`real_path`].
pub fn create_folder_of(path: &Path) -> io::Result<PathBuf> {
    let path = real_path(path);
    std::fs::create_dir_all(path.parent().ok_or(io::ErrorKind::IsADirectory)?)?;
    Ok(path)
}

/// A temporary file in the folder of `path`, which can be renamed to `path` once it is whole.
pub fn beside(path: &Path) -> io::Result<NamedTempFile> {
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let folder = path.parent().unwrap_or(path);
    let prefix = format!(".hipscen-draft-{}-", scratch::machine_tag());
    clear_abandoned(folder, &prefix);
    let file = builder().prefix(&prefix).tempfile_in(folder)?;
    // The lock shows that the writer is alive. On a disk without locks, no file is ever cleared.
    _ = file.as_file().lock();
    Ok(file)
}

/// Removes the temporary files of killed writers, the first time that a folder is written to.
fn clear_abandoned(folder: &Path, prefix: &str) {
    static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !lock(&CLEARED).insert(folder.to_owned()) {
        return;
    }
    for entry in scratch::own_entries(folder, prefix) {
        // An empty file may be so new that its writer has yet to lock it.
        let is_begun = entry.metadata().is_ok_and(|about| about.len() > 0);
        if is_begun && scratch::open_unlocked(&entry.path()).is_some() {
            _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Locks a file's folder against other writers, as a lock on the file is lost when it is replaced.
pub fn lock_folder_of(path: &Path) -> io::Result<File> {
    let folder = File::open(path.parent().unwrap_or(path))?;
    folder.lock().map(|()| folder)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_real_path_follows_links_to_what_is_not_there_yet() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("new/../other/a", root.join("link")).unwrap();
        std::os::unix::fs::symlink("circle", root.join("circle")).unwrap();
        assert_eq!(real_path(&root.join("absent/.././link")), root.join("other/a"));
        assert_eq!(real_path(&root.join("circle")), root.join("circle"));
    }

    #[test]
    fn only_the_temporary_file_of_a_dead_writer_is_cleared() {
        let folder = tempfile::tempdir().unwrap();
        let [made, moved] = ["made", "moved"].map(|name| folder.path().join(name));
        let mut live = beside(&create_folder_of(&made.join("a")).unwrap()).unwrap();
        live.write_all(b"half").unwrap();
        let name = live.path().file_name().unwrap();
        let dead = Path::new(name).with_added_extension("dead");
        std::fs::write(made.join(&dead), "half").unwrap();
        // A process clears each folder only once, so rename the folder to have it cleared again.
        std::fs::rename(made, &moved).unwrap();
        beside(&moved.join("b")).unwrap();
        assert!(moved.join(name).exists() && !moved.join(dead).exists());
    }
}
