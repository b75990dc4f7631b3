//! Reads a profile that a user supplies, in LLVM's text or indexed format.

use std::fs;
use std::path::Path;

use super::indexed;
use crate::binary::Truncated;

const RAW_MAGIC: &[u8] = b"\x81rforpl\xff";

/// One function's counts. The first is the number of its calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub hash: u64,
    pub counts: Vec<u64>,
}

impl Record {
    pub fn new(name: &str, hash: u64, counts: &[u64]) -> Self {
        Self { name: name.to_owned(), hash, counts: counts.to_vec() }
    }
}

/// Why a profile cannot be used. Each message completes a sentence that starts with its path.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unusable {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is damaged, or is not a profile")]
    Damaged,
    #[error("is a raw profile, which `llvm-profdata merge` must index first")]
    Raw,
    #[error("has version {0} of the format, and hipscen reads {oldest} to {newest}",
        oldest = indexed::VERSIONS.start(), newest = indexed::VERSIONS.end())]
    Version(u64),
    #[error("counts blocks of LLVM's IR, and not regions of the source")]
    OfIr,
    #[error("does not match the source: it is out of date for {}", .0.join(", "))]
    Stale(Vec<String>),
    #[error("does not match the source: it has none of the module's functions")]
    Unrelated,
}

impl From<Truncated> for Unusable {
    fn from(_: Truncated) -> Self {
        Self::Damaged
    }
}

pub fn read(path: &Path) -> Result<Vec<Record>, Unusable> {
    parse(&contents(path).map_err(|error| Unusable::Unreadable(error.to_string()))?)
}

/// The bytes of a regular file. A device or a pipe is refused, since it could block for ever.
pub fn contents(path: &Path) -> std::io::Result<Vec<u8>> {
    match fs::metadata(path)?.is_file() {
        true => fs::read(path),
        false => Err(std::io::Error::other("it is not a plain file")),
    }
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Record>, Unusable> {
    if bytes.starts_with(indexed::MAGIC) {
        return indexed::read(bytes);
    }
    if bytes.starts_with(RAW_MAGIC) {
        return Err(Unusable::Raw);
    }
    let text = str::from_utf8(bytes).map_err(|_| Unusable::Damaged)?;
    if text.lines().any(|line| matches!(line.trim(), ":ir" | ":csir")) {
        return Err(Unusable::OfIr);
    }
    from_text(text).ok_or(Unusable::Damaged)
}

pub(super) fn from_text(text: &str) -> Option<Vec<Record>> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let mut lines = lines.skip_while(|line| line.is_empty() || line.starts_with(':')).peekable();
    let mut records = Vec::new();
    while let Some(name) = lines.find(|line| !line.is_empty()) {
        let mut number = || {
            let line = lines.find(|line| !line.is_empty())?;
            let hexadecimal = line.strip_prefix("0x");
            hexadecimal.map_or(line.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
        };
        let (hash, len) = (number()?, number()?);
        let counts = (0..len).map(|_| number()).collect::<Option<_>>()?;
        records.push(Record { name: name.to_owned(), hash, counts });
        // Skip any bitmaps and value profiles, which run to the next blank line.
        if lines.peek().is_some_and(|line| line.starts_with('$') || line.parse::<u64>().is_ok()) {
            lines.find(|line| line.is_empty());
        }
    }
    Some(records)
}
