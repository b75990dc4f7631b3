//! Holds a worker's stdout and stderr for the monitor to read. They are files in memory and not
//! pipes, so a write never waits for a reader, and the text outlasts a worker that crashes.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};

use crate::spec::Channel;

pub const END_BYTES: u64 = 1 << 20;
const TAIL_LINES: usize = 12;
const TAIL_BYTES: usize = 2000;

pub struct Capture {
    pub files: [File; 2],
}

pub fn memory_file(name: &str) -> io::Result<File> {
    Ok(memfd_create(name, MemfdFlags::CLOEXEC)?.into())
}

impl Capture {
    pub fn new() -> io::Result<Self> {
        let files = [memory_file("stdout")?, memory_file("stderr")?];
        files.iter().try_for_each(|file| fcntl_setfl(file, OFlags::APPEND))?;
        Ok(Self { files })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.files.iter().try_for_each(|file| file.set_len(0))
    }

    pub fn len(&self) -> io::Result<u64> {
        self.files.iter().map(|file| Ok(file.metadata()?.len())).sum()
    }

    pub fn read(&self) -> io::Result<Output> {
        self.read_last(u64::MAX)
    }

    /// The end of each stream, which is enough to explain a failure.
    pub fn read_end(&self) -> io::Result<Output> {
        self.read_last(END_BYTES)
    }

    fn read_last(&self, most: u64) -> io::Result<Output> {
        Ok(Output([read_last(&self.files[0], most)?, read_last(&self.files[1], most)?]))
    }
}

/// The bytes of stdout and of stderr.
pub struct Output([Vec<u8>; 2]);

impl Output {
    /// The channel's bytes: all of them, or those from when the two streams had these `lengths`.
    pub fn on(&self, channel: Channel, lengths: Option<[u64; 2]>) -> &[u8] {
        // `Both` is stdout, to which the worker redirects stderr.
        let stream = usize::from(channel == Channel::Stderr);
        let bytes = &self.0[stream];
        lengths.and_then(|lengths| bytes.get(..lengths[stream] as usize)).unwrap_or(bytes)
    }

    pub fn tail(&self, channel: Channel) -> String {
        tail(self.on(channel, None))
    }
}

pub fn read_last(file: &File, most: u64) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut bytes = vec![0; length.min(most) as usize];
    file.read_exact_at(&mut bytes, length.saturating_sub(most)).map(|()| bytes)
}

/// The last few lines, each on a new line and indented.
pub fn tail(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    indent(&lines[lines.len().saturating_sub(TAIL_LINES)..])
}

/// The first few lines of a file, without any that its [`tail`] would show too.
pub fn head(file: &File) -> io::Result<String> {
    let length = file.metadata()?.len() as usize;
    let mut bytes = vec![0; length.min(TAIL_BYTES)];
    file.read_exact_at(&mut bytes, 0)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let in_tail = if length <= TAIL_BYTES { TAIL_LINES } else { 0 };
    Ok(indent(&lines[..lines.len().saturating_sub(in_tail).min(TAIL_LINES)]))
}

fn indent(lines: &[&str]) -> String {
    lines.iter().map(|line| format!("\n  {line}")).collect()
}
