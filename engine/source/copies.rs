//! Names the edited copies of the user's headers, which the compiler reads in their place.
//!
//! A copy's path contains the original's, since coverage ignores `#line` and names only the copy.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const FOLDER: &str = "hipscen-copies";

/// The relative path for the copy of `path`, which is file `index` of its translation unit. Unusual
/// bytes are escaped as `+XX`, so that the path is safe in an `#include` and in a shell.
pub fn name(index: usize, path: &Path) -> String {
    let mut name = format!("{FOLDER}/{index}");
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let path = folder.zip(path.file_name()).map_or(path.to_owned(), |(it, name)| it.join(name));
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'/' | b'.' | b'_' | b'-' => name.push(byte.into()),
            _ if byte.is_ascii_alphanumeric() => name.push(byte.into()),
            _ => name += &format!("+{byte:02x}"),
        }
    }
    name
}

/// The file that `path` is a copy of, or else `path`.
pub fn original(path: &Path) -> PathBuf {
    let mut parts = path.iter().skip_while(|part| *part != FOLDER);
    if parts.nth(1).is_none() {
        return path.to_owned();
    }
    let escaped = Path::new("/").join(PathBuf::from_iter(parts)).display().to_string();
    let mut pieces = escaped.split('+');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (code, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(code, 16));
        bytes.extend(rest.as_bytes());
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_leads_back_to_its_original() {
        let path = Path::new("/no such/\"a+b\" $é.h");
        let name = name(3, path);
        assert!(!name.contains([' ', '"', '$']), "{name}");
        assert_eq!(original(&Path::new("/tmp/x").join(name)), path);
        assert_eq!(original(path), path);
    }
}
