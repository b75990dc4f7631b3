//! Writes to stdout, and remembers a failure so that it can set the command's exit code.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;

use anstream::AutoStream;

use crate::diagnostic::{Code, Diagnostic};

static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Writes to stdout. A failure does not stop the command: [`printing_failure`] reports it later.
pub fn print(text: &str) {
    match write(text) {
        // A broken pipe is no failure: a reader such as `head` has read all that it wanted.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => _ = FIRST_FAILURE.set(error),
        _ => {}
    }
}

/// Writes through a `File`, since `Stdout` reports success even if it is not open for writing.
fn write(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.flush()?;
    let file = File::from(stdout.as_fd().try_clone_to_owned()?);
    let mut styled = AutoStream::new(Vec::new(), AutoStream::choice(&file));
    styled.write_all(text.as_bytes())?;
    (&file).write_all(&styled.into_inner())
}

/// The error of a command that has lost some of what it printed.
pub fn printing_failure() -> Option<Diagnostic> {
    let message = format!("cannot write to stdout: {}", FIRST_FAILURE.get()?);
    let help = "check the file or the disk that it goes to";
    Some(Diagnostic::error(Code::CommandStdout, message).help(help))
}
