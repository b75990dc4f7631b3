//! A worker as the main process holds it.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

use super::capture::{Capture, memory_file};
use super::channel::{self, Inbox};
use super::protocol::{Message, Request};
use super::{BackendName, descendants};
use crate::device::Unavailable;
use crate::plan::Machine;
use crate::spec::Channel;

/// How often a silent worker's deadline, output and interrupt are looked at.
const PATIENCE: Duration = Duration::from_millis(25);
/// A driver with many GPUs can be this slow to start.
const START_TIMEOUT: Duration = Duration::from_secs(120);
pub const MAX_OUTPUT_BYTES: u64 = 1 << 30;

/// Whether the user has asked the run to stop.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn on_signals() -> io::Result<Self> {
        let interrupt = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // Under `nohup`, or in a shell's background, the signal is not meant for us.
            if signal == SIGTERM || !is_ignored(signal) {
                signal_hook::flag::register(signal, Arc::clone(&interrupt.0))?;
            }
        }
        Ok(interrupt)
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// `None` unsets a variable.
pub fn set_environment(command: &mut Command, variables: &[(String, Option<String>)]) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

pub fn broken(reason: String, help: &str) -> Unavailable {
    Unavailable { broken: true, reason, help: help.to_owned() }
}

/// Why a worker said no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    Exited,
    TimedOut,
    Interrupted,
    Flooded,
}

/// It leads a process group, which is killed when this is dropped.
pub struct Worker {
    child: Child,
    status: Option<ExitStatus>,
    socket: UnixStream,
    inbox: Inbox,
    interrupt: Interrupt,
    pub capture: Capture,
    pub board: File,
    /// Whether it has yet to be given a case.
    pub is_fresh: bool,
    /// Its `TMPDIR`, so that a compiler that is killed leaves nothing behind.
    _temporary: Option<TempDir>,
}

impl Worker {
    /// `None` in `environment` unsets a variable.
    pub fn start(
        backend: BackendName,
        environment: &[(String, Option<String>)],
        interrupt: &Interrupt,
    ) -> Result<(Self, Machine), Unavailable> {
        let mut worker = Self::spawn(backend, environment, interrupt).map_err(|error| {
            broken(
                format!("cannot start a worker: {error}"),
                "check the limits on processes and files",
            )
        })?;
        worker.announcement().map(|machine| (worker, machine))
    }

    pub fn announcement(&mut self) -> Result<Machine, Unavailable> {
        let how = match self.listen(Instant::now().checked_add(START_TIMEOUT)) {
            Ok(Message::Ready(machine)) => return machine,
            Err(Silence::TimedOut) => format!("did not start in {} s", START_TIMEOUT.as_secs()),
            _ => format!("died as it started ({})", self.stop()),
        };
        let said = self.capture.read_end().map(|output| output.tail(Channel::Stderr));
        let reason = format!("the runtime {how}{}", said.unwrap_or_default());
        Err(broken(reason, "check the driver with the vendor's own tool"))
    }

    fn spawn(
        backend: BackendName,
        environment: &[(String, Option<String>)],
        interrupt: &Interrupt,
    ) -> io::Result<Self> {
        let (socket, far_end) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let (capture, board) = (Capture::new()?, memory_file("board")?);
        let inherited = board.try_clone()?;
        // The link stays good even if the binary is rebuilt during the run.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("hipscen").args([
            "worker",
            backend.name(),
            &inherited.as_raw_fd().to_string(),
        ]);
        command.stdin(OwnedFd::from(far_end)).process_group(0);
        command.stdout(capture.files[0].try_clone()?).stderr(capture.files[1].try_clone()?);
        // If it cannot be made, the case that needs such a folder says so.
        let temporary = tempfile::Builder::new().prefix("hipscen-").tempdir().ok();
        command.envs(temporary.iter().map(|folder| ("TMPDIR", folder.path())));
        command.envs([super::execute::profiles::run_identity()]);
        set_environment(&mut command, environment);
        // SAFETY: `fcntl` is async-signal-safe, and the closure allocates nothing.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(&inherited, FdFlags::empty())?)) };
        let child = descendants::spawn_worker(&mut command)?;
        let (inbox, interrupt) = (Inbox::default(), interrupt.clone());
        Ok(Self {
            child,
            status: None,
            socket,
            inbox,
            interrupt,
            capture,
            board,
            is_fresh: true,
            _temporary: temporary,
        })
    }

    /// That the worker is dead is no error here: the next `listen` finds it.
    pub fn tell(&self, request: &Request) -> io::Result<()> {
        channel::send(&self.socket, request).or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Ok(()),
            _ => Err(error),
        })
    }

    pub fn listen(&mut self, deadline: Option<Instant>) -> Result<Message, Silence> {
        loop {
            self.check_limits(deadline)?;
            if let Some(message) = self.inbox.receive(&self.socket).map_err(|_| Silence::Exited)? {
                return Ok(message);
            }
        }
    }

    fn check_limits(&self, deadline: Option<Instant>) -> Result<(), Silence> {
        if self.interrupt.is_raised() {
            Err(Silence::Interrupted)
        } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Silence::TimedOut)
        } else if self.capture.len().is_ok_and(|bytes| bytes > MAX_OUTPUT_BYTES) {
            Err(Silence::Flooded)
        } else {
            Ok(())
        }
    }

    /// Kills it with all that it started. One that is already exiting keeps its own status.
    pub fn stop(&mut self) -> ExitStatus {
        // Only until it is reaped is its number sure to be its own.
        *self.status.get_or_insert_with(|| {
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let killed = std::os::unix::process::ExitStatusExt::from_raw(libc::SIGKILL);
            descendants::bury_worker(&mut self.child).unwrap_or(killed)
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
