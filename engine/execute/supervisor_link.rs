//! Connects a worker (a child process that runs cases) to the supervisor, the main process.

use std::fs::File;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Mutex, mpsc};

use rustix::process::{Signal, getpgrp, getpid, kill_process_group};

use super::Fallible;
use crate::diagnostic::{Diagnostic, Span};
use crate::os::{descendants, lock};
use crate::protocol::{Ending, Inbox, Message, Request, Stage, channel};

pub struct SupervisorLink {
    socket: Mutex<UnixStream>,
    requests: Mutex<mpsc::Receiver<Request>>,
    /// The shared file in which the supervisor finds the steps in flight, even after a crash.
    pub in_flight: File,
    wrapped_exit: WrappedExit,
}

/// How a worker under a `--wrapper` tool exits, so that the tool can write results. Else `None`.
type WrappedExit = Option<fn() -> !>;

/// Ends this process at once, with any compiler or program that it has started.
fn die(wrapped_exit: WrappedExit) -> ! {
    descendants::kill_all();
    // The process group is spared under a wrapper, which may have a helper process in it.
    if getpgrp() == getpid() && wrapped_exit.is_none() {
        _ = kill_process_group(getpid(), Signal::KILL);
    }
    // SAFETY: `_exit` has no preconditions. It skips the teardown of a runtime that may be stuck.
    unsafe { libc::_exit(1) }
}

impl SupervisorLink {
    /// Starts reading requests. The link is leaked, since `call` steps at exit report through it.
    pub fn open(socket: UnixStream, table: File, exit: WrappedExit) -> io::Result<&'static Self> {
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        let (incoming, (sender, requests)) = (socket.try_clone()?, mpsc::channel());
        // This thread always reads, so the worker dies with the supervisor even in a stuck call.
        std::thread::Builder::new().name("link".to_owned()).spawn(move || {
            let mut inbox = Inbox::default();
            while let Ok(request) = inbox.receive(&incoming) {
                request.into_iter().for_each(|request| _ = sender.send(request));
            }
            die(exit)
        })?;
        let (socket, requests) = (Mutex::new(socket), Mutex::new(requests));
        Ok(Box::leak(Box::new(Self { socket, requests, in_flight: table, wrapped_exit: exit })))
    }

    pub fn next_request(&self) -> Request {
        lock(&self.requests).recv().unwrap_or(Request::Exit)
    }

    /// Asks the supervisor which case of the run reads a file.
    pub fn reader_of(&self, path: &Path) -> Option<String> {
        // The lock keeps another thread from taking this answer for its own.
        let requests = lock(&self.requests);
        self.send(&Message::WhoReads(path.to_owned()));
        match requests.recv() {
            Ok(Request::Reader(reader)) => reader,
            _ => die(self.wrapped_exit),
        }
    }

    pub fn send(&self, message: &Message) {
        // The worker dies if it cannot send, since a lost finding could leave a false pass.
        channel::send(&lock(&self.socket), message).unwrap_or_else(|_| die(self.wrapped_exit));
    }

    pub fn report(&self, finding: Diagnostic) {
        self.send(&Message::Finding(finding));
    }

    pub fn report_all(&self, findings: impl IntoIterator<Item = Diagnostic>) {
        findings.into_iter().for_each(|finding| self.report(finding));
    }

    /// Says what the worker is starting to do, for the report of a crash or a timeout.
    pub fn stage(&self, doing: impl Into<String>, span: Option<&Span>) {
        self.send(&Message::Stage(Stage::new(doing, span)));
    }

    pub fn or_abandon<T>(&self, result: Fallible<T>) -> T {
        result.unwrap_or_else(|finding| self.abandon(Some(finding)))
    }

    /// Ends the case and the process from any thread, even if the others are stuck. With no
    /// finding, the case has ended in the fault that it expects.
    pub fn abandon(&self, finding: Option<Diagnostic>) -> ! {
        let ending = if finding.is_some() { Ending::Abandoned } else { Ending::Faulted };
        let socket = lock(&self.socket);
        descendants::kill_all();
        let mut messages =
            finding.map(Message::Finding).into_iter().chain([Message::Finished(ending)]);
        _ = messages.try_for_each(|message| channel::send(&socket, &message));
        let Some(exit) = self.wrapped_exit else { die(None) };
        drop(socket);
        exit()
    }
}
