//! Makes temporary folders, and removes those that a killed process has left.
//!
//! A process keeps all of its folders in one root, and holds a lock on a file there. The system
//! releases the lock however the process ends, so a root whose lock is free belongs to no one.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use rustix::fs::{Mode, OFlags};
use tempfile::{Builder, TempDir};

use super::sync::lock;

const ROOT_PREFIX: &str = "hipscen-";
const LOCK: &str = "lock";

/// A new, empty folder, which is removed when this is dropped.
pub struct Folder {
    own: TempDir,
    _root: Arc<Root>,
}

impl Folder {
    pub fn new() -> io::Result<Self> {
        static ROOT: Mutex<Weak<Root>> = Mutex::new(Weak::new());
        let mut shared = lock(&ROOT);
        // The system may have cleaned its temporary folder during a long `--watch`.
        let root = match shared.upgrade().filter(|root| root.path.exists()) {
            Some(root) => root,
            None => Arc::new(Root::new_in(&std::env::temp_dir())?),
        };
        *shared = Arc::downgrade(&root);
        drop(shared);
        Ok(Self { own: Builder::new().prefix("").tempdir_in(&root.path)?, _root: root })
    }

    pub fn path(&self) -> &Path {
        self.own.path()
    }
}

/// The one folder that holds all of a process's temporary folders.
struct Root {
    path: PathBuf,
    /// The locked file, which is `None` only while the root is being dropped.
    lock: Option<File>,
}

impl Root {
    fn new_in(parent: &Path) -> io::Result<Self> {
        for entry in own_entries(parent, ROOT_PREFIX) {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_abandoned(&entry.path()) {
                _ = remove(&entry.path());
            }
        }
        let folder = Builder::new().prefix(ROOT_PREFIX).tempdir_in(parent)?;
        let mut file = File::create_new(folder.path().join(LOCK))?;
        // The label is written only once locked, so a new or unlockable root never looks abandoned.
        if file.lock().is_ok() {
            file.write_all(label(folder.path()).as_bytes())?;
        }
        Ok(Self { path: folder.keep(), lock: Some(file) })
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        // NFS cannot remove a folder that holds an open file.
        drop(self.lock.take());
        _ = remove(&self.path);
    }
}

/// The text of a root's lock file. It names the root, so a user's renamed copy is never removed.
fn label(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().display();
    format!("{name} is hipscen's scratch folder on the machine {}\n", machine_tag())
}

/// A short hash of the host name. A shared disk may not show other machines' locks, so only files
/// with this tag are ever taken for abandoned.
pub fn machine_tag() -> String {
    blake3::hash(rustix::system::uname().nodename().to_bytes()).to_hex()[..8].to_owned()
}

fn is_abandoned(root: &Path) -> bool {
    let mut text = String::new();
    let file = open_unlocked(&root.join(LOCK));
    file.is_some_and(|file| file.take(1024).read_to_string(&mut text).is_ok())
        && text == label(root)
}

/// The entries of a folder that are this user's, and whose names start with `prefix`.
pub fn own_entries(folder: &Path, prefix: &str) -> impl Iterator<Item = DirEntry> {
    let user = rustix::process::geteuid().as_raw();
    folder.read_dir().into_iter().flatten().flatten().filter(move |entry| {
        entry.file_name().as_bytes().starts_with(prefix.as_bytes())
            && entry.metadata().is_ok_and(|about| about.uid() == user)
    })
}

/// Opens and locks a plain file, unless a live process holds its lock.
pub fn open_unlocked(path: &Path) -> Option<File> {
    let flags = OFlags::RDWR | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    (file.metadata().ok()?.is_file() && file.try_lock().is_ok()).then_some(file)
}

/// Removes a root, its lock file last, so that a later run can finish if this one fails.
fn remove(root: &Path) -> io::Result<()> {
    let folders = root.read_dir()?.flatten().filter(|entry| entry.path().is_dir());
    let removals = Vec::from_iter(folders.map(|folder| fs::remove_dir_all(folder.path())));
    removals.into_iter().collect::<io::Result<()>>()?;
    fs::remove_dir_all(root)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root with one file in it, as a killed process leaves it.
    fn abandoned_in(parent: &Path, name: &str) -> PathBuf {
        let root = parent.join(name);
        fs::create_dir_all(root.join("case")).unwrap();
        fs::write(root.join("case/big"), "data").unwrap();
        fs::write(root.join(LOCK), label(&root)).unwrap();
        root
    }

    #[test]
    fn only_an_abandoned_root_is_cleared() {
        let (parent, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (parent, elsewhere) = (parent.path(), elsewhere.path());
        let live = Root::new_in(parent).unwrap();
        let dead = abandoned_in(parent, "hipscen-dead");
        let copy = parent.join("hipscen-copy");
        fs::rename(abandoned_in(parent, "hipscen-original"), &copy).unwrap();
        let remote = abandoned_in(parent, "hipscen-remote");
        fs::write(remote.join(LOCK), label(&remote).replace(&machine_tag(), "other")).unwrap();
        let unlabelled = abandoned_in(parent, "hipscen-notes");
        fs::remove_file(unlabelled.join(LOCK)).unwrap();
        let linked = abandoned_in(elsewhere, "hipscen-link");
        std::os::unix::fs::symlink(&linked, parent.join("hipscen-link")).unwrap();
        std::os::unix::fs::symlink(&linked, dead.join("link")).unwrap();

        let own = Root::new_in(parent).unwrap().path.clone();
        assert!(!dead.exists() && !own.exists() && live.path.join(LOCK).exists());
        for kept in [copy, remote, unlabelled, linked] {
            assert!(kept.join("case/big").exists(), "{kept:?}");
        }
    }
}
