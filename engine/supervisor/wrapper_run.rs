//! One run of the `--wrapper` command around one worker. `process` starts the worker through this,
//! and the monitor asks it for the wrapper's log and verdict.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::bytes::Regex;

use super::capture::{END_BYTES, head, read_last, tail};
use super::process::{WorkerStop, wait_until};
use super::{Interrupt, Wrapper};
use crate::diagnostic::{Code, Diagnostic};
use crate::os::Leader;
use crate::protocol::{WorkerEnvironment, handover, set_environment};
use crate::spec::Environment;
use crate::target::BackendConfig;

const LOG: &str = "wrapper.log";
/// How long a wrapper's leftover child may take to start the worker, or to finish the log.
const LINGER: Duration = Duration::from_secs(2);
/// Through these variables, a wrapper would also get into every program that the worker starts.
const PRELOAD_VARIABLES: [&str; 2] = ["LD_PRELOAD", "LD_AUDIT"];

/// valgrind and compute-sanitizer print this on errors, even if a script drops their exit code.
static ERROR_SUMMARY: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?m)^=[=0-9]+ ERROR SUMMARY: [1-9]").ok());

#[derive(Clone)]
pub struct WrapperRun {
    pub wrapper: Wrapper,
    /// The wrapper's working directory, which also gets its log.
    pub folder: PathBuf,
    /// How long the wrapper may take to start the worker, and again to finish after the worker has.
    pub time_limit: Duration,
}

impl WrapperRun {
    /// Starts the wrapper, and waits for the worker to connect to a socket in `socket_folder`.
    pub fn start(
        &self,
        backend: BackendConfig,
        environment: &Environment,
        socket_folder: &Path,
        files: [&File; 3],
        interrupt: &Interrupt,
    ) -> Result<(Leader, UnixStream), Diagnostic> {
        let broken = |error: io::Error| {
            self.failure(&format!("cannot be started: {error}"))
                .help("check the program, and that `--artifacts` and TMPDIR can be written")
        };
        let listener = handover::listen(socket_folder).map_err(broken)?;
        listener.set_nonblocking(true).map_err(broken)?;
        let mut leader = self.spawn(backend, environment, socket_folder).map_err(broken)?;

        let (mut socket, mut ended) = (None, None);
        let waited = wait_until(self.time_limit, interrupt, || {
            socket = listener.accept().ok().map(|(socket, _)| socket);
            let is_hopeless = |has_succeeded: bool| {
                !has_succeeded || ended.get_or_insert_with(Instant::now).elapsed() > LINGER
            };
            socket.is_some() || leader.has_succeeded().is_some_and(is_hopeless)
        });
        let Some(socket) = socket else {
            let status = leader.stop();
            let how = match waited {
                Ok(()) => format!("ended ({status}) and never started the worker"),
                Err(_) => format!("did not start the worker in {}", self.allowed()),
            };
            return Err(self.failure(&how).help("it must run the words that follow its own"));
        };
        let worker_environment = worker_environment(environment).map_err(broken)?;
        handover::give(&socket, files, &worker_environment).map_err(broken)?;
        Ok((leader, socket))
    }

    fn spawn(
        &self,
        backend: BackendConfig,
        environment: &Environment,
        socket_folder: &Path,
    ) -> io::Result<Leader> {
        std::fs::create_dir_all(&self.folder)?;
        let log = File::options().append(true).create_new(true).open(self.folder.join(LOG))?;
        // The lock lasts until every process that inherits the log has closed it. `wait` uses that.
        _ = log.try_lock();
        let mut command = self.wrapper.command();
        command.args(["wrapped-worker", &backend.to_string()]).arg(socket_folder);
        command.current_dir(&self.folder).env("PWD", std::path::absolute(&self.folder)?);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        set_environment(&mut command, environment);
        Leader::spawn_wrapper(&mut command)
    }

    /// Waits for the wrapper to end and its log to be closed, once the worker has ended.
    pub fn wait(
        &self,
        leader: &Leader,
        limit: Duration,
        interrupt: &Interrupt,
    ) -> Result<(), WorkerStop> {
        wait_until(limit, interrupt, || leader.has_succeeded().is_some())?;
        if let Ok(log) = File::open(self.folder.join(LOG)) {
            let is_closed = || !matches!(log.try_lock_shared(), Err(TryLockError::WouldBlock));
            _ = wait_until(LINGER, interrupt, is_closed);
        }
        Ok(())
    }

    /// The error, if the wrapper failed or found errors. `status` is `None` if it had to be killed.
    pub fn verdict(&self, status: Option<ExitStatus>) -> Option<Diagnostic> {
        let has_errors = || ERROR_SUMMARY.as_ref().is_some_and(|it| it.is_match(&self.log()));
        let (how, help) = match status {
            None => (format!("did not finish in {}", self.allowed()), "raise `--timeout`"),
            Some(status) if !status.success() => (format!("failed ({status})"), "read its log"),
            Some(_) if !self.wrapper.has_exit_policy && has_errors() => {
                ("found errors".to_owned(), "read its log")
            }
            Some(_) => return None,
        };
        Some(self.failure(&how).help(help))
    }

    pub fn failure(&self, how: &str) -> Diagnostic {
        let quote = self.quote().map(|quote| format!("; {quote}")).unwrap_or_default();
        let message = format!("the wrapper `{}` {how}{quote}", self.wrapper.name);
        Diagnostic::error(Code::RunWrapper, message)
    }

    /// Quotes the log's start, where a sanitizer's first finding is, and its end. `None` if empty.
    pub fn quote(&self) -> Option<String> {
        let end = Some(tail(&self.log())).filter(|end| !end.is_empty())?;
        let path = self.folder.join(LOG);
        let start = File::open(&path).and_then(|log| head(&log)).unwrap_or_default();
        let start = if start.is_empty() { start } else { format!("begins:{start}\nand ") };
        Some(format!("{} {start}ends:{end}", path.display()))
    }

    fn log(&self) -> Vec<u8> {
        let log = File::open(self.folder.join(LOG));
        log.and_then(|log| read_last(&log, END_BYTES)).unwrap_or_default()
    }

    fn allowed(&self) -> humantime::FormattedDuration {
        humantime::format_duration(self.time_limit)
    }
}

/// The environment that a wrapped worker switches to. TMPDIR stays as the wrapper set it, since
/// cuda-gdb and the driver find each other there.
fn worker_environment(environment: &Environment) -> io::Result<WorkerEnvironment> {
    let names = PRELOAD_VARIABLES.into_iter().chain(["PWD"]);
    let ours = names.map(|name| (name.to_owned(), std::env::var_os(name)));
    // LD_LIBRARY_PATH was set before the wrapper started, and the wrapper may have added to it.
    let spec_variables = environment.iter().filter(|(name, _)| name != "LD_LIBRARY_PATH");
    let spec_variables =
        spec_variables.map(|(name, value)| (name.clone(), value.as_ref().map(Into::into)));
    let environment = ours.chain(spec_variables).collect();
    Ok(WorkerEnvironment { folder: std::env::current_dir()?.into(), environment })
}
