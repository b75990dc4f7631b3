//! Makes and checks the checksums that show that hipscen wrote a file, and nobody has edited it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use blake3::Hasher;
use regex::bytes::RegexBuilder;

use super::kind::{Checksum, Kind};
use crate::os::{atomic_file, input};

const DIGITS: usize = 32;
/// The limit on a file that is read whole to match a pattern: twice the largest snapshot.
const MAX_MATCHED_BYTES: u64 = 512 << 20;
const RECORD_TITLE: &str = "hipscen may replace the file of this name while its checksum is:\n";

/// A hasher for the contents of an output.
pub fn start(kind: Kind) -> Hasher {
    Hasher::new_derive_key(kind.name())
}

pub fn digits(contents: &Hasher) -> String {
    contents.finalize().to_hex()[..DIGITS].to_owned()
}

/// The text that holds the checksum at the end of a file, for the kinds that keep it inside.
pub fn ending(kind: Kind, contents: &Hasher) -> String {
    match kind.checksum() {
        Checksum::Inside(before, after) => format!("{before}{}{after}", digits(contents)),
        Checksum::Beside | Checksum::None => String::new(),
    }
}

/// A file that is already there, read as the contents of an output and then its checksum.
pub struct Existing {
    pub contents: Hasher,
    /// Whether the file ends with the checksum of its contents.
    pub ends_right: bool,
}

impl Existing {
    pub fn read(path: &Path, kind: Kind) -> io::Result<Self> {
        let (mut file, mut contents) = (File::open(path)?, start(kind));
        let length = file.metadata()?.len().saturating_sub(ending(kind, &contents).len() as u64);
        contents.update_reader((&file).take(length))?;
        let mut found = Vec::new();
        file.read_to_end(&mut found)?;
        Ok(Self { ends_right: found == ending(kind, &contents).as_bytes(), contents })
    }

    /// Whether the file is an earlier, unedited output of that kind.
    pub fn is_output(&self, path: &Path, kind: Kind) -> io::Result<bool> {
        match kind.checksum() {
            Checksum::Inside(..) if self.ends_right => Ok(true),
            Checksum::Beside => Ok(read_record(path)?.contains(&digits(&self.contents))),
            Checksum::Inside(..) | Checksum::None => has_form(path, kind),
        }
    }
}

/// Whether a file with no checksum matches its kind's pattern. A wrong checksum means an edit.
fn has_form(path: &Path, kind: Kind) -> io::Result<bool> {
    let Some(form) = kind.form() else { return Ok(false) };
    let bytes = input::read(path, MAX_MATCHED_BYTES)?;
    let end_of = |pattern: &str| {
        let regex = RegexBuilder::new(pattern).unicode(false).dot_matches_new_line(true).build();
        regex.expect("it is a fixed, valid pattern").shortest_match(&bytes)
    };
    let has_checksum = matches!(kind.checksum(), Checksum::Inside(before, _) if end_of(&regex::escape(before)).is_some());
    let ends_there = kind.closing().is_none_or(|closing| end_of(closing) == Some(bytes.len()));
    Ok(!has_checksum && ends_there && end_of(form).is_some())
}

/// The path of the hidden file that holds the checksum of the file at `path`.
fn record_of(path: &Path) -> PathBuf {
    let name = [".".as_ref(), path.file_name().unwrap_or_default(), ".hipscen".as_ref()];
    path.with_file_name(name.join("".as_ref()))
}

fn read_record(path: &Path) -> io::Result<String> {
    let record = record_of(path);
    let text = match input::read_plain(&record, 1 << 20) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(String::new()),
        read => String::from_utf8_lossy(&read?).into_owned(),
    };
    match text.is_empty() || text.starts_with(RECORD_TITLE.trim_end()) {
        true => Ok(text),
        false => Err(io::Error::other(format!("{} is not a checksum", record.display()))),
    }
}

/// Writes the hidden file of checksums beside `path`. It lists both the new and the old contents',
/// so that `path` is still recognised if the process is killed before it is replaced.
pub fn write_record(path: &Path, new: &Hasher, old: Option<&Hasher>) -> io::Result<()> {
    read_record(path)?;
    let lines = String::from_iter([new].into_iter().chain(old).map(|it| digits(it) + "\n"));
    let mut file = atomic_file::beside(path)?;
    file.write_all(format!("{RECORD_TITLE}{lines}").as_bytes())?;
    file.persist(record_of(path))?;
    Ok(())
}
