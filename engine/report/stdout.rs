//! What a command prints.

use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use crate::diagnostic::Diagnostic;

static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Writes to stdout. A failure does not stop the command, and is its error when it ends.
pub fn print(text: &str) {
    note_printing(anstream::stdout().write_all(text.as_bytes()));
}

/// Takes the outcome of a write to stdout.
pub fn note_printing(written: io::Result<()>) {
    match written.and_then(|()| io::stdout().flush()) {
        // A reader that has gone, as `head` does, has had all that it wanted.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => _ = FIRST_FAILURE.set(error),
        _ => {}
    }
}

/// The error of a command that has lost some of what it printed.
pub fn printing_failure() -> Option<Diagnostic> {
    let message = format!("cannot write to stdout: {}", FIRST_FAILURE.get()?);
    Some(Diagnostic::error("command::stdout", message).help("check the disk that it goes to"))
}
