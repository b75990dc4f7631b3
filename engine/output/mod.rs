//! Writes every file that hipscen makes for a user, under one rule for what it may replace.
//!
//! An output never replaces a file that the command or its cases read, nor one that is not an
//! earlier, unedited output of the same kind. It appears whole or not at all.

mod checksum;
mod kind;

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use blake3::Hasher;
use tempfile::TempPath;

use self::checksum::Existing;
use self::kind::Checksum;
pub use self::kind::Kind;
use crate::os::atomic_file;

/// Only a compile shows which files a kernel reads, so a file with such an extension may be one.
const SOURCE_EXTENSIONS: [&str; 12] =
    ["hip", "cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "inc", "inl"];

/// Why an output was not written.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is also read by {0}")]
    Read(String),
    #[error("it is there, and is named like a kernel or a header")]
    Source,
    #[error("it is there, and is not an earlier, unedited {}", .0.name())]
    Foreign(Kind),
    #[error("it is there, and cannot be examined: {0}")]
    Unreadable(io::Error),
    #[error("it is not a plain file")]
    NotPlain,
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Refusal {
    /// The help for this refusal: `otherwise`, unless an existing plain file was in the way.
    pub fn help(&self, otherwise: &str) -> String {
        match self {
            Self::NotPlain | Self::System(_) => otherwise,
            _ => "choose another name, or remove the file if you mean to replace it",
        }
        .to_owned()
    }
}

/// Fails if the module's rule forbids replacing `path`, whose links must have been followed. Else
/// says whether an earlier output is there. `reader` names what reads that path, if anything does.
pub fn may_replace(path: &Path, kind: Kind, reader: Option<String>) -> Result<bool, Refusal> {
    let Some(existing) = examine(path, kind)? else { return Ok(false) };
    judge(path, kind, &existing, reader)
}

/// Removes an earlier output under the same rule, and says whether there was one.
pub fn remove(path: &Path, kind: Kind, reader: Option<String>) -> Result<bool, Refusal> {
    let is_there = may_replace(path, kind, reader)?;
    if is_there {
        std::fs::remove_file(path)?;
    }
    Ok(is_there)
}

fn examine(path: &Path, kind: Kind) -> Result<Option<Existing>, Refusal> {
    match path.metadata() {
        Ok(about) if about.is_file() => Existing::read(path, kind).map(Some),
        Ok(_) => return Err(Refusal::NotPlain),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => return Err(error.into()),
    }
    .map_err(Refusal::Unreadable)
}

fn judge(
    path: &Path,
    kind: Kind,
    existing: &Existing,
    reader: Option<String>,
) -> Result<bool, Refusal> {
    let is_source = SOURCE_EXTENSIONS.iter().any(|it| path.extension() == Some(it.as_ref()));
    if let Some(reader) = reader {
        Err(Refusal::Read(reader))
    } else if is_source && kind != Kind::Program {
        Err(Refusal::Source)
    } else if existing.is_output(path, kind).map_err(Refusal::Unreadable)? {
        Ok(true)
    } else if path.metadata()?.len() == 0 {
        // An empty file, as `mktemp` makes, has nothing to lose.
        Ok(false)
    } else {
        Err(Refusal::Foreign(kind))
    }
}

/// Whether the path is a pipe, a device or this process's own output, which is never replaced.
pub fn is_stream(path: &Path) -> bool {
    let is_special = path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir());
    is_special || own_output(path).is_some()
}

/// This process's stdout or stderr, if `path` is that. A redirected `/dev/stdout` is a plain file.
fn own_output(path: &Path) -> Option<File> {
    let wanted = path.metadata().ok()?;
    let copy = |output: &dyn AsFd| output.as_fd().try_clone_to_owned();
    let outputs = [copy(&io::stdout()), copy(&io::stderr())].into_iter().flatten();
    outputs.map(<File as From<OwnedFd>>::from).find(|file| {
        file.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (wanted.dev(), wanted.ino()))
    })
}

/// An output that is being written. If it is dropped unfinished, the path stays as it was.
pub struct Output {
    kind: Kind,
    file: BufWriter<File>,
    contents: Hasher,
    /// The temporary file, and the path that it is to take. A stream has neither.
    temporary: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Starts an output, and creates its folder.
    pub fn to_file(path: &Path, kind: Kind) -> io::Result<Self> {
        let path = atomic_file::create_folder_of(path)?;
        let (file, temporary) = atomic_file::beside(&path)?.into_parts();
        Ok(Self::new(kind, file, Some((temporary, path))))
    }

    pub fn to_file_or_stream(path: &Path, kind: Kind) -> io::Result<Self> {
        if !is_stream(path) {
            return Self::to_file(path, kind);
        }
        let file = own_output(path).map_or_else(|| File::options().append(true).open(path), Ok)?;
        Ok(Self::new(kind, file, None))
    }

    fn new(kind: Kind, file: File, temporary: Option<(TempPath, PathBuf)>) -> Self {
        Self { kind, file: BufWriter::new(file), contents: checksum::start(kind), temporary }
    }

    /// Moves the output to its path, if the rule allows. `reader` names what reads that path.
    pub fn finish(mut self, reader: Option<String>) -> Result<(), Refusal> {
        let kind = self.kind;
        self.file.write_all(checksum::ending(kind, &self.contents).as_bytes())?;
        self.file.flush()?;
        let Some((temporary, path)) = self.temporary else { return Ok(()) };
        // Cases that save to one path take turns, so that the file and its checksum agree.
        let has_record = kind.checksum() == Checksum::Beside;
        let _lock = has_record.then(|| atomic_file::lock_folder_of(&path)).transpose()?;
        let existing = if kind == Kind::Temporary { None } else { examine(&path, kind)? };
        if let Some(existing) = &existing {
            if existing.ends_right && existing.contents.finalize() == self.contents.finalize() {
                // The file already holds these very bytes, so it is left alone.
                return Ok(());
            }
            judge(&path, kind, existing, reader)?;
            // A private file stays private. A disk without permissions refuses this, harmlessly.
            _ = self.file.get_ref().set_permissions(path.metadata()?.permissions());
        }
        if has_record {
            checksum::write_record(
                &path,
                &self.contents,
                existing.as_ref().map(|it| &it.contents),
            )?;
        }
        Ok(temporary.persist(path).map_err(io::Error::from)?)
    }

    /// Writes the whole output at once, and finishes it.
    pub fn finish_with(mut self, contents: &[u8], reader: Option<String>) -> Result<(), Refusal> {
        self.write_all(contents)?;
        self.finish(reader)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        if self.kind != Kind::Temporary {
            self.contents.update(&bytes[..written]);
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The text that follows `contents` in an output of this kind.
pub fn ending(kind: Kind, contents: &[u8]) -> String {
    checksum::ending(kind, checksum::start(kind).update(contents))
}
