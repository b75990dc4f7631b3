//! Files for users that appear whole or not at all.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

/// Makes a temporary file to rename into place. It gets an ordinary file's mode, not a private one.
pub fn builder<'a>() -> Builder<'a, 'a> {
    let mut builder = Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

/// Where a file is or will be, past any links. It makes the folder.
pub fn true_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let path = std::path::absolute(path)?;
        let (folder, name) =
            path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        std::fs::create_dir_all(folder)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// A temporary file that can take the place of the one at this [`true_path`].
pub fn beside(path: &Path) -> io::Result<NamedTempFile> {
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    builder().tempfile_in(path.parent().unwrap_or(path))
}
