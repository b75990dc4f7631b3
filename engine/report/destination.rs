//! The file that a report goes to.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::diagnostic::Diagnostic;
use crate::draft;

pub struct Destination {
    path: PathBuf,
    /// The option that named it.
    flag: &'static str,
}

impl Destination {
    /// Finds out now, and not after a long run, whether `path` can be written. An old report there
    /// goes, so that a run that is killed does not leave another's verdict as its own.
    pub fn claim(path: &Path, flag: &'static str) -> Result<Self, Diagnostic> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let cleared = match is_stream(&target) {
            true => Ok(()),
            false => {
                path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| clear(&target))
            }
        };
        cleared.map_err(|error| unwritable(path, flag, &error))?;
        Ok(Self { path: target, flag })
    }

    /// A file appears whole or not at all.
    pub fn save(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Diagnostic> {
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            write(&mut out).and_then(|()| out.flush())
        };
        let saved = match is_stream(&self.path) {
            true => File::options().append(true).open(&self.path).and_then(|file| fill(&file)),
            false => draft_beside(&self.path).and_then(|draft| {
                fill(draft.as_file())?;
                draft.persist(&self.path).map(drop).map_err(|error| error.error)
            }),
        };
        saved.map_err(|error| unwritable(&self.path, self.flag, &error))
    }
}

/// A pipe or a device, which is written to and never replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn clear(path: &Path) -> io::Result<()> {
    // `--json specs/a.toml`, with the report's name forgotten, must not cost a spec.
    if path.extension().is_some_and(|extension| extension == "toml") {
        return Err(io::Error::other("it is named like a spec"));
    }
    draft_beside(path)?;
    std::fs::remove_file(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        _ => Err(error),
    })
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    draft::builder().tempfile_in(folder)
}

fn unwritable(path: &Path, flag: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error("command::report", format!("cannot write {}: {error}", path.display()))
        .help(format!("give `{flag}` the name of a file that can be written"))
}
