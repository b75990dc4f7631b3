//! Reads users' files up to a size limit, with errors that name the cause.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The limit on one TOML file, and on a spec with all its fragments.
pub const MAX_TOML_BYTES: u64 = 256 << 20;
/// The limit on a data file, which is held in memory whole.
pub const MAX_DATA_BYTES: u64 = 16 << 30;
/// The limit on a kernel file, or on one of its headers.
pub const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// The start and the largest size of a pointer file, from Git LFS's specification.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
const MAX_LFS_POINTER_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("it is a Git LFS pointer, which `git lfs pull` replaces with the data")]
struct LfsPointer;

/// Reads a file or a pipe of at most `most` bytes. A larger file is refused before it is read.
pub fn read(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| with_separator_note(error, path))?;
    let size = file.metadata()?.len();
    within(size, most)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).map_err(|_| {
        let message = format!("there is no memory for its {} MiB", size >> 20);
        io::Error::new(ErrorKind::OutOfMemory, message)
    })?;
    file.take(most + 1).read_to_end(&mut bytes)?;
    within(bytes.len() as u64, most)?;
    if bytes.len() < MAX_LFS_POINTER_BYTES && strip_bom(&bytes).starts_with(LFS_POINTER) {
        return Err(io::Error::other(LfsPointer));
    }
    Ok(bytes)
}

/// Like [`read`], but refuses a device or a pipe, since reading one could block for ever.
pub fn read_plain(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    if !path.metadata().map_err(|error| with_separator_note(error, path))?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    read(path, most)
}

/// Refuses a `size` that is over `most`.
pub fn within(size: u64, most: u64) -> io::Result<()> {
    if size <= most {
        return Ok(());
    }
    Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is over {} MiB", most >> 20)))
}

/// Refuses UTF-16 and UTF-32, which would otherwise be read as text with no words in it.
pub fn refuse_wide_text(text: Vec<u8>) -> io::Result<Vec<u8>> {
    let encoding = match text[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-32",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "UTF-16",
        [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] | [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..] => "UTF-16",
        _ => return Ok(text),
    };
    Err(io::Error::new(ErrorKind::InvalidData, format!("it is {encoding}, not UTF-8")))
}

pub fn strip_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// C++ source as UTF-8. Any other byte becomes its octal escape, which is the same byte in a
/// literal and harmless in a comment.
pub fn source_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    text
}

/// A note for the message that `path` is missing, if the path is written as on Windows.
pub fn separator_note(path: &Path) -> &'static str {
    match path.as_os_str().as_encoded_bytes() {
        bytes if bytes.contains(&b'\\') => "; write `/` between folders, not a backslash",
        bytes if bytes.iter().any(u8::is_ascii_control) => {
            "; in double quotes a backslash starts an escape, so write `/` between folders"
        }
        _ => "",
    }
}

fn with_separator_note(error: io::Error, path: &Path) -> io::Error {
    match error.kind() {
        kind @ ErrorKind::NotFound => {
            io::Error::new(kind, format!("{error}{}", separator_note(path)))
        }
        _ => error,
    }
}

/// The user's next step after an error of this module's, unless the path is simply wrong.
pub fn help(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        _ if error.get_ref().is_some_and(|cause| cause.is::<LfsPointer>()) => {
            Some("install Git LFS, and run `git lfs pull`")
        }
        ErrorKind::InvalidData => Some("save the file as UTF-8"),
        ErrorKind::FileTooLarge | ErrorKind::OutOfMemory => {
            Some("check that it is the right file, or split it")
        }
        _ => None,
    }
}
