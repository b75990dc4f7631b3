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

/// `--coverage k.hip`, with the report's name forgotten, must not cost the file.
const INPUT_EXTENSIONS: [&str; 13] =
    ["hip", "cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hpp", "py", "npy", "ptx", "co"];

/// The files that a command is to write, with their flags, and those that it reads.
#[derive(Default)]
pub struct Claims(Vec<(PathBuf, Option<&'static str>)>);

impl Claims {
    /// Finds out now, and not after a long run, whether `path` can be written. An old report there
    /// goes, so that a run that is killed does not leave another's verdict as its own.
    pub fn claim(&mut self, path: &Path, flag: &'static str) -> Result<Destination, Diagnostic> {
        let target = self.take(path, flag).map_err(|error| unwritable(path, flag, &error))?;
        Ok(Destination { path: target, flag })
    }

    /// Keeps a file that the command reads from being claimed.
    pub fn protect(&mut self, path: &Path) {
        self.0.extend(path.canonicalize().map(|path| (path, None)));
    }

    fn take(&mut self, path: &Path, flag: &'static str) -> io::Result<PathBuf> {
        if is_stream(path) {
            return Ok(path.to_owned());
        }
        std::fs::create_dir_all(folder_of(path))?;
        let name = path.file_name().unwrap_or_default();
        let new = |_| folder_of(path).canonicalize().map(|folder| folder.join(name));
        let target = path.canonicalize().or_else(new)?;
        if let Some((_, other)) = self.0.iter().find(|(taken, _)| *taken == target) {
            let why = other
                .map_or("it is also read".to_owned(), |other| format!("`{other}` names it too"));
            return Err(io::Error::other(why));
        }
        clear(&target)?;
        self.0.push((target.clone(), Some(flag)));
        Ok(target)
    }
}

impl Destination {
    /// Unless it is a pipe or a device.
    pub fn file(&self) -> Option<&Path> {
        (!is_stream(&self.path)).then_some(&self.path)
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
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => return Err(io::Error::other("it is named like a spec")),
        Some(extension) if INPUT_EXTENSIONS.contains(&extension) && path.exists() => {
            return Err(io::Error::other("it is named like a spec's input"));
        }
        _ => {}
    }
    draft_beside(path)?;
    std::fs::remove_file(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        _ => Err(error),
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    draft::builder().tempfile_in(folder_of(path))
}

fn unwritable(path: &Path, flag: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error("command::report", format!("cannot write {}: {error}", path.display()))
        .help(format!("give `{flag}` the name of a file that can be written"))
}
