//! Turns device and system errors into diagnostics, and finds the span of a line for one to show.

use std::path::Path;
use std::sync::Arc;

use crate::device::Error;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::protocol::Sites;

pub type Fallible<T = ()> = Result<T, Diagnostic>;

/// Reports a device's error that belongs to no step. `doing` is such as "opening a device".
pub fn device_failure(error: &Error, doing: &str, span: Option<&Span>) -> Diagnostic {
    let error = Error { message: format!("{doing}: {error}"), ..error.clone() };
    span.into_iter().fold(Sites::default().explain(&error, &[]), Diagnostic::at)
}

pub fn system_failure(error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(Code::RunSystem, format!("the worker cannot go on: {error}"))
        .help("check the limits on memory, files and threads")
}

/// The span of a line of `text`, counting from 1, without its indentation.
pub fn span_of_line(file: &Arc<Path>, text: &str, number: usize) -> Option<Span> {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(number.checked_sub(1)?).map(str::len).sum();
    let line = lines.next()?.trim_end();
    Some(Span::new(file, start + line.len() - line.trim_start().len()..start + line.len()))
}
