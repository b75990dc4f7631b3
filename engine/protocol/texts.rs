//! Judges a check of a text file: in the worker between steps, or in the main process at the end.

use std::io;

use crate::check::judge_text;
use crate::diagnostic::{Code, Diagnostic};
use crate::os::input;
use crate::scenario::{TextCheck, TextSource};

/// The most that a case may print, and the largest file that it may check as text.
pub const MAX_OUTPUT_BYTES: u64 = 1 << 30;

pub fn judge_file(check: &TextCheck) -> Vec<Diagnostic> {
    let TextSource::File(path) = &check.source.value else { return Vec::new() };
    let read = match check.asks_nothing() && path.exists() {
        true => Ok(Vec::new()),
        false => input::read_plain(path, MAX_OUTPUT_BYTES).and_then(input::refuse_wide_text),
    };
    let read = read.and_then(|text| {
        // In a Latin-1 file, a UTF-8 pattern would miss a letter that is there: a false pass.
        let is_sought = || check.absent.iter().any(|pattern| !pattern.text.is_ascii());
        if is_sought() && str::from_utf8(&text).is_err() {
            let why = "it is not UTF-8, so `absent` cannot find letters beyond ASCII in it";
            return Err(io::Error::new(io::ErrorKind::InvalidData, why));
        }
        Ok(text)
    });
    let judge = |text: Vec<u8>| {
        let text = input::strip_bom(&text);
        let findings = judge_text(check, text);
        if findings.is_empty() { judge_absent_without_crlf(check, text) } else { findings }
    };
    read.map(judge).unwrap_or_else(|error| {
        let about_path = "a path starts at the spec's folder, and programs run in `${tmp}`";
        let help = input::help(&error).unwrap_or(about_path);
        let error = Diagnostic::error(Code::ExpectFile, format!("{}: {error}", path.display()));
        vec![error.at(&check.source.span).help(help)]
    })
}

/// Judges the `absent` patterns again with CRLF read as LF, so that one with `\n` is not missed.
fn judge_absent_without_crlf(check: &TextCheck, text: &[u8]) -> Vec<Diagnostic> {
    if check.absent.is_empty() || !text.contains(&b'\r') {
        return Vec::new();
    }
    let absent = TextCheck { equals: None, lines: None, in_order: Vec::new(), ..check.clone() };
    judge_text(&absent, String::from_utf8_lossy(text).replace("\r\n", "\n").as_bytes())
}
