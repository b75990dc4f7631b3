//! Reserves and writes the files that reports go to, without replacing a file that the run reads.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic};
use crate::os::atomic_file;
use crate::output::{self, Kind, Output, Refusal};
use crate::suite::Reads;

pub struct Destination {
    path: PathBuf,
    kind: Kind,
    /// The flag that named the file.
    pub flag: &'static str,
    /// The old report, removed but still open. It is put back if a case turns out to read it.
    earlier: Option<File>,
}

/// The files that a command is to write.
#[derive(Default)]
pub struct ReservedPaths {
    /// Each file's real path, and the flag that named it.
    taken: Vec<(PathBuf, &'static str)>,
    errors: Vec<Diagnostic>,
}

impl ReservedPaths {
    /// Checks now, and not after a long run, that `path` can be written. An old report there is
    /// removed, so that it cannot pass for the result of a run that is then killed. An error is
    /// kept for `into_result`, so that the old reports of the other flags are removed too.
    pub fn reserve(
        &mut self,
        (path, kind, flag): (&Path, Kind, &'static str),
        reads: &Reads,
    ) -> Option<Destination> {
        let taken = self.take(path, kind, flag, reads);
        taken.map_err(|refusal| self.errors.push(unwritable(path, flag, &refusal))).ok()
    }

    pub fn into_result(self) -> Result<(), Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(()) } else { Err(self.errors) }
    }

    fn take(
        &mut self,
        path: &Path,
        kind: Kind,
        flag: &'static str,
        reads: &Reads,
    ) -> Result<Destination, Refusal> {
        if output::is_stream(path) {
            return Ok(Destination { path: path.to_owned(), kind, flag, earlier: None });
        }
        let path = atomic_file::create_folder_of(path)?;
        if let Some((_, other)) = self.taken.iter().find(|(taken, _)| *taken == path) {
            return Err(io::Error::other(format!("`{other}` names it too")).into());
        }
        if path.extension().is_some_and(|extension| extension == "toml") {
            return Err(io::Error::other("it is named like a spec").into());
        }
        let has_earlier = output::may_replace(&path, kind, reads.reader_of(&path))?;
        let earlier = has_earlier.then(|| File::open(&path)).transpose()?;
        earlier.iter().try_for_each(|_| std::fs::remove_file(&path))?;
        atomic_file::beside(&path)?;
        self.taken.push((path.clone(), flag));
        Ok(Destination { path, kind, flag, earlier })
    }
}

impl Destination {
    /// The path, unless it is a pipe or a device.
    pub fn file(&self) -> Option<&Path> {
        (!output::is_stream(&self.path)).then_some(&self.path)
    }

    /// If the run reads this file after all, puts the old report back and gives an error.
    fn confirm(&mut self, reads: &Reads) -> Result<(), Diagnostic> {
        let (Some(path), Some(reader)) = (self.file(), reads.reader_of(&self.path)) else {
            return Ok(());
        };
        let path = path.to_owned();
        let restored = self.earlier.take().map_or(Ok(()), |mut earlier| {
            let mut temporary = atomic_file::beside(&path)?;
            io::copy(&mut earlier, &mut temporary)?;
            temporary.as_file().set_permissions(earlier.metadata()?.permissions())?;
            temporary.as_file().set_modified(earlier.metadata()?.modified()?)?;
            temporary.persist_noclobber(&path).map(drop).map_err(io::Error::from)
        });
        let allowed = restored.map_err(Refusal::from);
        (allowed.and_then(|()| output::may_replace(&path, self.kind, Some(reader))).map(drop))
            .map_err(|refusal| unwritable(&path, self.flag, &refusal))
    }

    /// Writes the report. A file appears whole or not at all.
    pub fn save(
        &mut self,
        reads: &Reads,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Diagnostic> {
        self.confirm(reads)?;
        let save = || {
            let mut output = Output::to_file_or_stream(&self.path, self.kind)?;
            write(&mut output)?;
            output.finish(reads.reader_of(&self.path))
        };
        save().map_err(|refusal| unwritable(&self.path, self.flag, &refusal))
    }
}

/// Checks again that no case reads any of these files, once more of the cases' inputs are known.
pub fn confirm_all<'a>(
    destinations: impl Iterator<Item = &'a mut Destination>,
    reads: &Reads,
) -> Result<(), Vec<Diagnostic>> {
    let errors = Vec::from_iter(destinations.filter_map(|it| it.confirm(reads).err()));
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn unwritable(path: &Path, flag: &str, refusal: &Refusal) -> Diagnostic {
    Diagnostic::error(Code::CommandReport, format!("cannot write {}: {refusal}", path.display()))
        .help(refusal.help(&format!("give `{flag}` the name of a file that can be written")))
}
