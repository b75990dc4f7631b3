//! Starts and stops one worker (a child process that loads the GPU runtime and runs cases), and
//! carries requests to it and messages from it.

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
use super::wrapper_run::WrapperRun;
use crate::device::Unavailable;
use crate::diagnostic::{Code, Diagnostic};
use crate::os::{Folder, Leader};
use crate::protocol::{
    Inbox, MAX_OUTPUT_BYTES, Message, RUN_VARIABLE, Request, broken_backend, channel, run_identity,
    set_environment,
};
use crate::scenario::Machine;
use crate::spec::{Channel, Environment};
use crate::target::BackendConfig;

/// How often to check the deadline, the output's size and the interrupt while a worker is silent.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// How long a worker may take to start. A driver with many GPUs can be this slow.
pub const START_TIMEOUT: Duration = Duration::from_secs(120);
const PROBE_TIMEOUT: Duration = Duration::from_secs(15);

/// Why no more messages will come from a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkerStop {
    Exited,
    TimedOut,
    Interrupted,
    /// The worker printed more than `MAX_OUTPUT_BYTES`.
    Flooded,
    /// A GPU that the worker was waiting for was taken out of use.
    Displaced,
}

/// A worker's `argv[0]`, by which a test executable knows that it was started as a worker.
pub const WORKER_NAME: &str = "hipscen";

pub fn wait_until(
    limit: Duration,
    interrupt: &Interrupt,
    mut is_done: impl FnMut() -> bool,
) -> Result<(), WorkerStop> {
    let began = Instant::now();
    while !is_done() {
        if interrupt.is_raised() {
            return Err(WorkerStop::Interrupted);
        } else if began.elapsed() >= limit {
            return Err(WorkerStop::TimedOut);
        }
        std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_millis(1), POLL_INTERVAL));
    }
    Ok(())
}

/// The main process's handle on a worker. Dropping it kills the worker.
pub struct Worker {
    leader: Leader,
    /// The wrapper that the worker runs under.
    pub wrapper_run: Option<WrapperRun>,
    socket: UnixStream,
    inbox: Inbox,
    pub interrupt: Interrupt,
    pub capture: Capture,
    pub in_flight_file: File,
    /// Whether the worker is unused: it has run no case, and has not tested a GPU in `probe`.
    pub is_fresh: bool,
    /// The run's number for each GPU that the worker sees. Empty if a spec's `[env]` chose them.
    pub gpus: Vec<usize>,
    /// The worker's `TMPDIR`, so that a compiler that is killed leaves nothing behind. Under a
    /// wrapper, it only holds the socket.
    _temporary: Option<Folder>,
}

impl Worker {
    /// Starts a worker, and waits until it has loaded the backend. `None` unsets a variable.
    pub fn start(
        backend: BackendConfig,
        environment: &[(String, Option<String>)],
        interrupt: &Interrupt,
    ) -> Result<(Self, Machine), Unavailable> {
        let mut worker = Self::spawn(backend, environment, interrupt).map_err(|error| {
            let reason = format!("cannot start a worker: {error}");
            broken_backend(reason, "check the limits on processes and files")
        })?;
        worker.await_machine().map(|machine| (worker, machine))
    }

    pub fn start_under(
        wrapper_run: &WrapperRun,
        backend: BackendConfig,
        environment: &Environment,
        interrupt: &Interrupt,
    ) -> Result<Self, Diagnostic> {
        let system = |error: io::Error| {
            Diagnostic::error(Code::RunSystem, format!("cannot start a worker: {error}"))
                .help("check TMPDIR, and the limits on processes and files")
        };
        let capture = Capture::new().map_err(system)?;
        let in_flight_file = memory_file("in-flight").map_err(system)?;
        let temporary = Folder::new().map_err(system)?;
        let files = [&capture.files[0], &capture.files[1], &in_flight_file];
        let (leader, socket) =
            wrapper_run.start(backend, environment, temporary.path(), files, interrupt)?;
        let mut worker =
            Self::new(leader, socket, interrupt, capture, in_flight_file, Some(temporary))
                .map_err(system)?;
        worker.wrapper_run = Some(wrapper_run.clone());
        let unusable = |Unavailable { reason, help, .. }| {
            let how = format!("left the worker without {}: {reason}", backend.kind);
            wrapper_run.failure(&how).help(help)
        };
        worker.await_machine().map(|_| worker).map_err(unusable)
    }

    pub fn await_machine(&mut self) -> Result<Machine, Unavailable> {
        self.answer("start", START_TIMEOUT)
    }

    /// Has the worker test that these of its GPUs still work.
    pub fn probe(&mut self, gpus: Vec<usize>) -> Result<(), Unavailable> {
        self.is_fresh = false;
        _ = self.tell(&Request::Probe(gpus));
        self.answer("answer", PROBE_TIMEOUT).map(drop)
    }

    fn answer(&mut self, verb: &str, limit: Duration) -> Result<Machine, Unavailable> {
        let how = match self.listen(Instant::now().checked_add(limit)) {
            Ok(Message::Ready(machine)) => return machine,
            Err(WorkerStop::TimedOut) => format!("did not {verb} in {} s", limit.as_secs()),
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
        let (capture, in_flight_file) = (Capture::new()?, memory_file("in-flight")?);
        let inherited = in_flight_file.try_clone()?;
        // This link names the running binary even if that is rebuilt during the run.
        let mut command = Command::new("/proc/self/exe");
        let descriptor = inherited.as_raw_fd().to_string();
        command.arg0(WORKER_NAME).args(["worker", &backend.to_string(), &descriptor]);
        command.stdin(OwnedFd::from(far_end));
        command.stdout(capture.files[0].try_clone()?).stderr(capture.files[1].try_clone()?);
        // Failing to make the folder is ignored here: a case that needs a folder reports it.
        let temporary = Folder::new().ok();
        command.envs(temporary.iter().map(|folder| ("TMPDIR", folder.path())));
        command.env(RUN_VARIABLE, run_identity());
        set_environment(&mut command, environment);
        // SAFETY: `fcntl` is async-signal-safe, and the closure allocates nothing.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(&inherited, FdFlags::empty())?)) };
        let leader = Leader::spawn_worker(&mut command)?;
        Self::new(leader, socket, interrupt, capture, in_flight_file, temporary)
    }

    fn new(
        leader: Leader,
        socket: UnixStream,
        interrupt: &Interrupt,
        capture: Capture,
        in_flight_file: File,
        temporary: Option<Folder>,
    ) -> io::Result<Self> {
        socket.set_read_timeout(Some(POLL_INTERVAL))?;
        let (inbox, interrupt) = (Inbox::default(), interrupt.clone());
        Ok(Self {
            leader,
            wrapper_run: None,
            socket,
            inbox,
            interrupt,
            capture,
            in_flight_file,
            is_fresh: true,
            gpus: Vec::new(),
            _temporary: temporary,
        })
    }

    /// Sends a request. A dead worker is no error here, since the next `listen` reports it.
    pub fn tell(&self, request: &Request) -> io::Result<()> {
        channel::send(&self.socket, request).or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Ok(()),
            _ => Err(error),
        })
    }

    pub fn listen(&mut self, deadline: Option<Instant>) -> Result<Message, WorkerStop> {
        loop {
            self.check_limits(deadline)?;
            let received = self.inbox.receive(&self.socket);
            if let Some(message) = received.map_err(|_| WorkerStop::Exited)? {
                return Ok(message);
            }
        }
    }

    fn check_limits(&self, deadline: Option<Instant>) -> Result<(), WorkerStop> {
        if self.interrupt.is_raised() {
            Err(WorkerStop::Interrupted)
        } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(WorkerStop::TimedOut)
        } else if self.capture.len().is_ok_and(|bytes| bytes > MAX_OUTPUT_BYTES) {
            Err(WorkerStop::Flooded)
        } else {
            Ok(())
        }
    }

    /// Makes the worker exit at once, even if it is stuck, without killing its wrapper.
    pub fn close_socket(&self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn wait_for_wrapper(&self, limit: Duration) -> Result<(), WorkerStop> {
        self.wrapper_run.iter().try_for_each(|it| it.wait(&self.leader, limit, &self.interrupt))
    }

    /// Kills the worker and all that it started. Under a wrapper, the exit status is the wrapper's.
    pub fn stop(&mut self) -> ExitStatus {
        self.leader.stop()
    }
}
