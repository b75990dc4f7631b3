//! What a worker does for the sake of the tool that it runs under.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread::{self, ThreadId};

use rustix::io::fcntl_dupfd_cloexec;
use rustix::stdio::{dup2_stderr, dup2_stdout, stderr, stdout};

use crate::execute::Uplink;
use crate::os::descendants;
use crate::protocol::{Message, handover};

/// What the wrapper gave this process, and gets back to write its files and its summary.
struct Borrowed {
    folder: Option<PathBuf>,
    output: Option<[OwnedFd; 2]>,
    uplink: &'static Uplink,
}

static BORROWED: OnceLock<Borrowed> = OnceLock::new();

/// Makes this process like a worker that has no wrapper. It must have started no thread.
pub fn settle(meeting_place: &Path) -> io::Result<&'static Uplink> {
    let keep = |file| fcntl_dupfd_cloexec(file, 3).ok();
    let output = keep(stdout()).zip(keep(stderr())).map(<[_; 2]>::from);
    let (socket, [out, err, board], surroundings) = handover::take(meeting_place)?;
    dup2_stdout(out)?;
    dup2_stderr(err)?;
    let folder = std::env::current_dir().ok();
    std::env::set_current_dir(surroundings.folder)?;
    for (name, value) in surroundings.environment {
        // SAFETY: this program has no other thread yet, and a tool's must already allow for a
        // program that sets a variable.
        unsafe {
            match value {
                Some(value) => std::env::set_var(name, value),
                None => std::env::remove_var(name),
            }
        }
    }
    descendants::note_born_with();
    let uplink = Uplink::open(socket, File::from(board))?;
    BORROWED.get_or_init(|| Borrowed { folder, output, uplink });
    // SAFETY: the handler is a function of this program, which stays mapped.
    match unsafe { libc::atexit(after_teardown) } {
        0 => Ok(uplink),
        _ => Err(io::ErrorKind::OutOfMemory.into()),
    }
}

pub fn is_wrapped() -> bool {
    BORROWED.get().is_some()
}

/// Ends the process through `exit`, which is when a tool writes its files.
pub fn leave() -> ! {
    static LEAVER: OnceLock<ThreadId> = OnceLock::new();
    match LEAVER.set(thread::current().id()) {
        Ok(()) => {
            let folder = BORROWED.get().and_then(|borrowed| borrowed.folder.as_ref());
            folder.inspect(|folder| _ = std::env::set_current_dir(folder));
            std::process::exit(0)
        }
        // SAFETY: `_exit` has no preconditions. An exit handler has failed, and cannot `exit`.
        Err(caller) if LEAVER.get() == Some(&caller) => unsafe { libc::_exit(0) },
        Err(_) => loop {
            thread::park();
        },
    }
}

/// What is printed from now on is no part of the case.
pub fn return_output() {
    // SAFETY: null means every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    if let Some([out, err]) = BORROWED.get().and_then(|borrowed| borrowed.output.as_ref()) {
        _ = (dup2_stdout(out), dup2_stderr(err));
    }
}

/// It runs after the exit handlers of the runtime, and before those of a tool that was preloaded.
extern "C" fn after_teardown() {
    return_output();
    BORROWED.get().inspect(|borrowed| borrowed.uplink.send(&Message::Left));
}
