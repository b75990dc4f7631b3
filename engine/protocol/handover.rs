//! Gives a worker under `--wrapper` the files and the environment that other workers inherit.
//!
//! A wrapper (such as a profiler) may pass on nothing but arguments. So the worker connects to a
//! socket in a private folder, and the main process sends the files and the environment over that.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};

use super::channel;
use super::channel::Inbox;

/// The number of descriptors that are sent: stdout, stderr and the shared table of running steps.
const FILES: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct WorkerEnvironment {
    /// The run's working directory, which paths in specs are relative to.
    pub folder: OsString,
    /// `None` unsets a variable.
    pub environment: Vec<(String, Option<OsString>)>,
}

/// Calls `act` with the path of the socket in `folder`. The path goes through `/proc/self/fd`,
/// since the folder's own name may be too long for a socket's address.
fn at_socket<T>(folder: &Path, act: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    act(format!("/proc/self/fd/{}/socket", folder.as_raw_fd()))
}

pub fn listen(folder: &Path) -> io::Result<UnixListener> {
    at_socket(folder, UnixListener::bind)
}

/// The main process's side: sends the descriptors, and then the environment.
pub fn give(
    socket: &UnixStream,
    files: [&File; FILES],
    environment: &WorkerEnvironment,
) -> io::Result<()> {
    let files = files.map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(FILES))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&files));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
    channel::send(socket, environment)
}

/// The worker's side: connects, and receives what [`give`] sends.
pub fn take(folder: &Path) -> io::Result<(UnixStream, [OwnedFd; FILES], WorkerEnvironment)> {
    let socket = at_socket(folder, UnixStream::connect)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(FILES))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        recvmsg(&socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    let files = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(files) => Vec::from_iter(files).try_into().ok(),
        _ => None,
    });
    let files = files.ok_or(io::ErrorKind::UnexpectedEof)?;
    // The main process sends no more until the worker speaks, so dropping the inbox loses nothing.
    let mut inbox = Inbox::default();
    loop {
        if let Some(environment) = inbox.receive(&socket)? {
            return Ok((socket, files, environment));
        }
    }
}
