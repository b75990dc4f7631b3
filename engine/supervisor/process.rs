//! A worker as the main process holds it.

use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::io::{FdFlags, fcntl_setfd};

use super::Interrupt;
use super::capture::{Capture, memory_file};
use super::wrapper_run::Tool;
use crate::device::Unavailable;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::os::{Folder, Leader};
use crate::protocol::{
    Inbox, MAX_OUTPUT_BYTES, Message, RUN_VARIABLE, Request, broken_backend, channel, run_identity,
    set_environment,
};
use crate::scenario::Machine;
use crate::spec::{Channel, Environment};
use crate::target::BackendConfig;

/// How often a silent worker's deadline, output and interrupt are looked at.
const PATIENCE: Duration = Duration::from_millis(25);
/// A driver with many GPUs can be this slow to start.
pub const START_TIMEOUT: Duration = Duration::from_secs(120);
const PROBE_TIMEOUT: Duration = Duration::from_secs(15);

/// Why a worker said no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    Exited,
    TimedOut,
    Interrupted,
    Flooded,
    /// A GPU that it waited for was taken out.
    Displaced,
}

/// A worker's first argument, whatever program it is a copy of.
pub const WORKER_NAME: &str = "hipscen";

pub fn wait_until(
    patience: Duration,
    interrupt: &Interrupt,
    mut is_so: impl FnMut() -> bool,
) -> Result<(), Silence> {
    let began = Instant::now();
    while !is_so() {
        if interrupt.is_raised() {
            return Err(Silence::Interrupted);
        } else if began.elapsed() >= patience {
            return Err(Silence::TimedOut);
        }
        std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_millis(1), PATIENCE));
    }
    Ok(())
}

/// It is killed when this is dropped.
pub struct Worker {
    leader: Leader,
    /// What it runs under.
    pub tool: Option<Tool>,
    socket: UnixStream,
    inbox: Inbox,
    pub interrupt: Interrupt,
    pub capture: Capture,
    pub board: File,
    /// Whether it has yet to be given a case.
    pub is_fresh: bool,
    /// The run's number for each GPU that it sees. Empty if a spec has chosen them.
    pub gpus: Vec<usize>,
    /// Its `TMPDIR`, so that a compiler that is killed leaves nothing behind. Under a wrapper, it
    /// only holds the socket.
    _temporary: Option<Folder>,
}

impl Worker {
    /// `None` in `environment` unsets a variable.
    pub fn start(
        backend: BackendConfig,
        environment: &[(String, Option<String>)],
        interrupt: &Interrupt,
    ) -> Result<(Self, Machine), Unavailable> {
        let mut worker = Self::spawn(backend, environment, interrupt).map_err(|error| {
            broken_backend(
                format!("cannot start a worker: {error}"),
                "check the limits on processes and files",
            )
        })?;
        worker.announcement().map(|machine| (worker, machine))
    }

    pub fn start_under(
        tool: &Tool,
        backend: BackendConfig,
        environment: &Environment,
        interrupt: &Interrupt,
    ) -> Result<Self, Diagnostic> {
        let system = |error: io::Error| {
            Diagnostic::error(Code::RunSystem, format!("cannot start a worker: {error}"))
                .help("check TMPDIR, and the limits on processes and files")
        };
        let capture = Capture::new().map_err(system)?;
        let board = memory_file("board").map_err(system)?;
        let temporary = Folder::new().map_err(system)?;
        let files = [&capture.files[0], &capture.files[1], &board];
        let (leader, socket) =
            tool.start(backend, environment, temporary.path(), files, interrupt)?;
        let mut worker = Self::new(leader, socket, interrupt, capture, board, Some(temporary))
            .map_err(system)?;
        worker.tool = Some(tool.clone());
        let unusable = |Unavailable { reason, help, .. }| {
            tool.failure(&format!("left the worker without {}: {reason}", backend.kind)).help(help)
        };
        worker.announcement().map(|_| worker).map_err(unusable)
    }

    pub fn announcement(&mut self) -> Result<Machine, Unavailable> {
        self.answer("start", START_TIMEOUT)
    }

    /// Whether these of its GPUs still work.
    pub fn probe(&mut self, gpus: Vec<usize>) -> Result<(), Unavailable> {
        self.is_fresh = false;
        _ = self.tell(&Request::Probe(gpus));
        self.answer("answer", PROBE_TIMEOUT).map(drop)
    }

    fn answer(&mut self, verb: &str, patience: Duration) -> Result<Machine, Unavailable> {
        let how = match self.listen(Instant::now().checked_add(patience)) {
            Ok(Message::Ready(machine)) => return machine,
            Err(Silence::TimedOut) => format!("did not {verb} in {} s", patience.as_secs()),
            _ => format!("died as it {verb}ed ({})", self.stop()),
        };
        let said = self.capture.read_end().map(|output| output.tail(Channel::Stderr));
        let reason = format!("the runtime {how}{}", said.unwrap_or_default());
        Err(broken_backend(reason, "check the driver with the vendor's own tool"))
    }

    fn spawn(
        backend: BackendConfig,
        environment: &[(String, Option<String>)],
        interrupt: &Interrupt,
    ) -> io::Result<Self> {
        let (socket, far_end) = UnixStream::pair()?;
        let (capture, board) = (Capture::new()?, memory_file("board")?);
        let inherited = board.try_clone()?;
        // The link stays good even if the binary is rebuilt during the run.
        let mut command = Command::new("/proc/self/exe");
        command.arg0(WORKER_NAME).args([
            "worker",
            &backend.to_string(),
            &inherited.as_raw_fd().to_string(),
        ]);
        command.stdin(OwnedFd::from(far_end));
        command.stdout(capture.files[0].try_clone()?).stderr(capture.files[1].try_clone()?);
        // If it cannot be made, the case that needs such a folder says so.
        let temporary = Folder::new().ok();
        command.envs(temporary.iter().map(|folder| ("TMPDIR", folder.path())));
        command.env(RUN_VARIABLE, run_identity());
        set_environment(&mut command, environment);
        // SAFETY: `fcntl` is async-signal-safe, and the closure allocates nothing.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(&inherited, FdFlags::empty())?)) };
        let leader = Leader::spawn_worker(&mut command)?;
        Self::new(leader, socket, interrupt, capture, board, temporary)
    }

    fn new(
        leader: Leader,
        socket: UnixStream,
        interrupt: &Interrupt,
        capture: Capture,
        board: File,
        temporary: Option<Folder>,
    ) -> io::Result<Self> {
        socket.set_read_timeout(Some(PATIENCE))?;
        let (inbox, interrupt) = (Inbox::default(), interrupt.clone());
        Ok(Self {
            leader,
            tool: None,
            socket,
            inbox,
            interrupt,
            capture,
            board,
            is_fresh: true,
            gpus: Vec::new(),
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

    /// It then ends at once, whatever it is stuck in, and its wrapper sees it end.
    pub fn hang_up(&self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn wait_for_tool(&self, patience: Duration) -> Result<(), Silence> {
        self.tool.iter().try_for_each(|tool| tool.wait(&self.leader, patience, &self.interrupt))
    }

    /// Kills it with all that it started. Under a wrapper, the status is the wrapper's.
    pub fn stop(&mut self) -> ExitStatus {
        self.leader.stop()
    }
}
