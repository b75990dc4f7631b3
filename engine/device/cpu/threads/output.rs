//! Buffers what kernels print, writes it to stdout and stderr, and notes if any is lost.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::os::lock;

const BUFFER_BYTES: usize = 64 << 10;

/// Turns off the buffer of C's `stdout`, which a kernel can reach by calling `puts`. Buffered text
/// would turn up in a later case, or be lost in a fault that leaves the stream locked.
pub fn unbuffer_c_stdout() {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is open, and this mode takes no buffer.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0) };
}

pub struct Output {
    streams: Mutex<Streams>,
    is_incomplete: AtomicBool,
}

struct Streams {
    /// Whole calls of `printf`, so that no write ends within one.
    buffer: Vec<u8>,
    stdout: Box<dyn Write + Send>,
    stderr: Box<dyn Write + Send>,
}

impl Output {
    pub fn new(stdout: Box<dyn Write + Send>, stderr: Box<dyn Write + Send>) -> Self {
        let streams = Mutex::new(Streams { buffer: Vec::new(), stdout, stderr });
        Self { streams, is_incomplete: AtomicBool::new(false) }
    }

    pub fn print(&self, text: &[u8]) {
        let mut streams = lock(&self.streams);
        streams.buffer.extend_from_slice(text);
        if streams.buffer.len() >= BUFFER_BYTES {
            self.drain(&mut streams);
        }
    }

    /// Writes to stderr, after all that was printed before.
    pub fn report(&self, text: &str) {
        let mut streams = lock(&self.streams);
        self.drain(&mut streams);
        self.write(&mut streams.stderr, text.as_bytes());
    }

    pub fn flush(&self) {
        self.drain(&mut lock(&self.streams));
    }

    pub fn note_loss(&self) {
        self.is_incomplete.store(true, Ordering::Relaxed);
    }

    /// Whether anything was lost, ever. The buffer is shared, so no one module can be blamed.
    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete.load(Ordering::Relaxed)
    }

    fn drain(&self, streams: &mut Streams) {
        if !streams.buffer.is_empty() {
            self.write(&mut streams.stdout, &streams.buffer);
            streams.buffer.clear();
        }
    }

    fn write(&self, stream: &mut dyn Write, text: &[u8]) {
        if stream.write_all(text).and_then(|()| stream.flush()).is_err() {
            self.note_loss();
        }
    }
}
