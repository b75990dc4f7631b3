//! Redirects output: from programs to this process's stdout and stderr, and stderr into stdout.
//!
//! Programs get pipes, as our stdout and stderr are files that `> /dev/stderr` would truncate.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{fcntl_dupfd_cloexec, ioctl_fionread, retry_on_intr};
use rustix::stdio::{dup2_stderr, stderr, stdout};

use super::{Fallible, system_failure};
use crate::os::lock;

pub struct Forwarder {
    source: PipeReader,
    /// The file to write to, or the error that has already lost some text.
    sink: Mutex<Result<File, io::ErrorKind>>,
}

impl Forwarder {
    /// Starts a thread that holds the forwarder, and runs until the pipe's last writer closes it.
    pub fn to(sink: BorrowedFd) -> io::Result<(Arc<Self>, PipeWriter)> {
        let (source, writer) = io::pipe()?;
        let sink = Mutex::new(Ok(sink.try_clone_to_owned()?.into()));
        let forwarder = Arc::new(Self { source, sink });
        let own = Arc::clone(&forwarder);
        std::thread::Builder::new().name("output".to_owned()).spawn(move || own.forward())?;
        Ok((forwarder, writer))
    }

    fn forward(&self) {
        let mut source = [PollFd::new(&self.source, PollFlags::IN)];
        while retry_on_intr(|| poll(&mut source, None)).is_ok()
            && source[0].revents().contains(PollFlags::IN)
            && self.flush().is_ok()
        {}
    }

    /// Forwards all that has been written to the pipe so far.
    pub fn flush(&self) -> io::Result<()> {
        let mut sink = lock(&self.sink);
        let file = sink.as_mut().map_err(|kind| *kind)?;
        self.drain_into(file).inspect_err(|error| *sink = Err(error.kind()))
    }

    fn drain_into(&self, file: &mut File) -> io::Result<()> {
        let mut bytes = vec![0; ioctl_fionread(&self.source)? as usize];
        (&self.source).read_exact(&mut bytes)?;
        file.write_all(&bytes)
    }
}

/// Sends this process's stderr into its stdout from `merge` until drop, for a check of both.
pub struct MergedOutput {
    saved_stderr: Option<OwnedFd>,
    /// Whether to leave them merged, because the case's output includes the worker's exit.
    lasts_until_exit: bool,
}

impl MergedOutput {
    pub fn new(lasts_until_exit: bool) -> Self {
        Self { saved_stderr: None, lasts_until_exit }
    }

    pub fn merge(&mut self) -> Fallible {
        if self.saved_stderr.is_none() {
            let saved =
                fcntl_dupfd_cloexec(stderr(), 3).and_then(|it| dup2_stderr(stdout()).and(Ok(it)));
            self.saved_stderr = Some(saved.map_err(|error| system_failure(&error.into()))?);
        }
        Ok(())
    }
}

impl Drop for MergedOutput {
    fn drop(&mut self) {
        _ = self.saved_stderr.take().filter(|_| !self.lasts_until_exit).map(dup2_stderr);
    }
}
