//! A worker's line to the main process.

use std::fs::File;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Mutex, mpsc};

use rustix::process::{Signal, getpgrp, getpid, kill_process_group};

use crate::diagnostic::{Diagnostic, Span};
use crate::os::{descendants, lock};
use crate::protocol::{Ending, Inbox, Message, Request, Stage, channel};
use crate::worker::wrapped;

pub struct Uplink {
    socket: Mutex<UnixStream>,
    requests: Mutex<mpsc::Receiver<Request>>,
    pub board: File,
}

/// Takes with it any compiler or program that this process has started.
fn die() -> ! {
    descendants::kill_all();
    // A wrapper may have a helper in the group.
    if getpgrp() == getpid() && !wrapped::is_wrapped() {
        _ = kill_process_group(getpid(), Signal::KILL);
    }
    // SAFETY: `_exit` has no preconditions. It skips the teardown of a runtime that may be stuck.
    unsafe { libc::_exit(1) }
}

impl Uplink {
    /// It is never dropped, since calls at exit still report through it.
    pub fn open(socket: UnixStream, board: File) -> io::Result<&'static Self> {
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        let (incoming, (sender, requests)) = (socket.try_clone()?, mpsc::channel());
        // It reads all the time, so the worker dies with its parent even inside a stuck call.
        std::thread::Builder::new().name("uplink".to_owned()).spawn(move || {
            let mut inbox = Inbox::default();
            while let Ok(request) = inbox.receive(&incoming) {
                request.into_iter().for_each(|request| _ = sender.send(request));
            }
            die()
        })?;
        let uplink = Self { socket: Mutex::new(socket), requests: Mutex::new(requests), board };
        Ok(Box::leak(Box::new(uplink)))
    }

    pub fn next_request(&self) -> Request {
        lock(&self.requests).recv().unwrap_or(Request::Exit)
    }

    /// Asks the main process which case of the run reads a file.
    pub fn reader_of(&self, path: &Path) -> Option<String> {
        // The lock keeps another thread from taking this answer for its own.
        let requests = lock(&self.requests);
        self.send(&Message::WhoReads(path.to_owned()));
        match requests.recv() {
            Ok(Request::Reader(reader)) => reader,
            _ => die(),
        }
    }

    pub fn send(&self, message: &Message) {
        // A finding that is lost must not leave a pass behind.
        channel::send(&lock(&self.socket), message).unwrap_or_else(|_| die());
    }

    pub fn report(&self, finding: Diagnostic) {
        self.send(&Message::Finding(finding));
    }

    pub fn stage(&self, doing: impl Into<String>, span: Option<&Span>) {
        self.send(&Message::Stage(Stage::new(doing, span)));
    }

    /// Ends the case and the process from any thread, whatever the others are stuck in.
    /// With no finding, the case is complete.
    pub fn abandon(&self, finding: Option<Diagnostic>) -> ! {
        let ending = match finding {
            Some(_) => Ending::Abandoned,
            None => Ending::Faulted,
        };
        let socket = lock(&self.socket);
        descendants::kill_all();
        let mut messages =
            finding.map(Message::Finding).into_iter().chain([Message::Finished(ending)]);
        _ = messages.try_for_each(|message| channel::send(&socket, &message));
        if wrapped::is_wrapped() {
            drop(socket);
            wrapped::return_output();
            wrapped::leave()
        }
        die()
    }
}
