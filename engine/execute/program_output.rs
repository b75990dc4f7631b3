//! A pipe from a program to this process's stdout or stderr.
//!
//! Those are files, which a script's `> /dev/stderr` would open afresh and so wipe.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};

use crate::os::lock;

pub struct Relay {
    source: PipeReader,
    /// Or else why some text did not reach it.
    sink: Mutex<Result<File, io::ErrorKind>>,
}

impl Relay {
    /// A thread holds the relay, and passes text on until the last writer has gone.
    pub fn to(sink: BorrowedFd) -> io::Result<(Arc<Self>, PipeWriter)> {
        let (source, writer) = io::pipe()?;
        let sink = Mutex::new(Ok(sink.try_clone_to_owned()?.into()));
        let relay = Arc::new(Self { source, sink });
        let own = Arc::clone(&relay);
        std::thread::Builder::new().name("relay".to_owned()).spawn(move || own.pump())?;
        Ok((relay, writer))
    }

    fn pump(&self) {
        let mut source = [PollFd::new(&self.source, PollFlags::IN)];
        while retry_on_intr(|| poll(&mut source, None)).is_ok()
            && source[0].revents().contains(PollFlags::IN)
            && self.flush().is_ok()
        {}
    }

    /// Passes on all that has been written so far.
    pub fn flush(&self) -> io::Result<()> {
        let mut sink = lock(&self.sink);
        let file = sink.as_mut().map_err(|kind| *kind)?;
        self.pass_to(file).inspect_err(|error| *sink = Err(error.kind()))
    }

    fn pass_to(&self, file: &mut File) -> io::Result<()> {
        let mut bytes = vec![0; ioctl_fionread(&self.source)? as usize];
        (&self.source).read_exact(&mut bytes)?;
        file.write_all(&bytes)
    }
}
