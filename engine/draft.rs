//! Files for users that appear whole or not at all.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use tempfile::Builder;

/// Makes a temporary file to rename into place. It gets an ordinary file's mode, not a private one.
pub fn builder<'a>() -> Builder<'a, 'a> {
    let mut builder = Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}
