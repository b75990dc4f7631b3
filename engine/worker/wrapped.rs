//! Starts and ends a worker under `--wrapper`, so that the tool can write its files and summary.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread::{self, ThreadId};

use rustix::io::fcntl_dupfd_cloexec;
use rustix::stdio::{dup2_stderr, dup2_stdout, stderr, stdout};

use crate::execute::SupervisorLink;
use crate::os::descendants;
use crate::protocol::{Message, handover};

/// The working folder, stdout and stderr that the wrapper gave this process, and gets back at exit.
struct Original {
    folder: Option<PathBuf>,
    output: Option<[OwnedFd; 2]>,
    link: &'static SupervisorLink,
}

static ORIGINAL: OnceLock<Original> = OnceLock::new();

/// Takes the files, folder and environment that an unwrapped worker would inherit from the
/// supervisor. It must be called before this program starts any thread.
pub fn connect(socket_path: &Path) -> io::Result<&'static SupervisorLink> {
    let keep = |file| fcntl_dupfd_cloexec(file, 3).ok();
    let output = keep(stdout()).zip(keep(stderr())).map(<[_; 2]>::from);
    let (socket, [out, err, in_flight], inherited) = handover::take(socket_path)?;
    dup2_stdout(out)?;
    dup2_stderr(err)?;
    let folder = std::env::current_dir().ok();
    std::env::set_current_dir(inherited.folder)?;
    for (name, value) in inherited.environment {
        // SAFETY: only a thread that reads the environment could race with this. hipscen has
        // started none yet. We assume that a wrapping tool tolerates any program's `setenv`.
        unsafe {
            match value {
                Some(value) => std::env::set_var(name, value),
                None => std::env::remove_var(name),
            }
        }
    }
    descendants::note_inherited_children();
    let link = SupervisorLink::open(socket, File::from(in_flight), Some(exit_early))?;
    ORIGINAL.get_or_init(|| Original { folder, output, link });
    // SAFETY: the handler is in this program, so it stays mapped, and it uses only static data.
    match unsafe { libc::atexit(after_teardown) } {
        0 => Ok(link),
        _ => Err(io::ErrorKind::OutOfMemory.into()),
    }
}

/// Exits in mid-case. It restores the output first, so the case is not blamed for later text.
fn exit_early() -> ! {
    restore_output();
    exit()
}

/// Ends the process through `exit`, which is when a tool writes its files. Only the first thread
/// to get here does so, since `exit` must not be called twice.
pub fn exit() -> ! {
    static EXITING: OnceLock<ThreadId> = OnceLock::new();
    match EXITING.set(thread::current().id()) {
        Ok(()) => {
            let folder = ORIGINAL.get().and_then(|original| original.folder.as_ref());
            folder.inspect(|folder| _ = std::env::set_current_dir(folder));
            std::process::exit(0)
        }
        // SAFETY: `_exit` has no preconditions. An exit handler has called this function again.
        Err(caller) if EXITING.get() == Some(&caller) => unsafe { libc::_exit(0) },
        Err(_) => loop {
            thread::park();
        },
    }
}

/// Gives stdout and stderr back to the wrapper.
fn restore_output() {
    // SAFETY: `fflush` takes null to mean every open stream, and locks each one itself.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    if let Some([out, err]) = ORIGINAL.get().and_then(|original| original.output.as_ref()) {
        _ = (dup2_stdout(out), dup2_stderr(err));
    }
}

/// Gives the output back, and tells the supervisor that the runtime has shut down. As an exit
/// handler, it runs after those of the runtime, and before those of a preloaded tool.
extern "C" fn after_teardown() {
    restore_output();
    ORIGINAL.get().inspect(|original| original.link.send(&Message::Left));
}
