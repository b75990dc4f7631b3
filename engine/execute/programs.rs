//! The programs that a case runs with `exec`.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard};

use rustix::fs::fstat;
use rustix::stdio::{stderr, stdout};

use super::program_output::Relay;
use crate::device::DeviceFacts;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Span};
use crate::os::{descendants, lock};
use crate::protocol::{CUDA_DEVICES, Filter, HIP_DEVICES};
use crate::scenario::Exec;
use crate::spec::Spec;
use crate::supervisor::set_environment;

/// What they leave running is killed when this is dropped, at the end of the case.
pub struct Programs<'a> {
    spec: &'a Spec,
    scratch: &'a Path,
    devices: &'a [DeviceFacts],
    /// Those that something may still write to. `None` until a program has run.
    relays: Mutex<Option<Vec<Arc<Relay>>>>,
}

impl<'a> Programs<'a> {
    pub fn new(spec: &'a Spec, scratch: &'a Path, devices: &'a [DeviceFacts]) -> Self {
        Self { spec, scratch, devices, relays: Mutex::default() }
    }

    /// `held` is the case's physical devices. The program's output joins this process's.
    pub fn run(&self, exec: &Exec, span: &Span, held: &[usize]) -> Result<(), Diagnostic> {
        let mut command = Command::new(self.locate(&exec.program, span));
        command.args(&exec.arguments).current_dir(self.scratch).envs(self.visible_devices(held));
        if !self.spec.env.contains_key("TMPDIR") {
            // The worker's own would carry files over to its next case.
            command.env("TMPDIR", self.scratch);
        }
        set_environment(&mut command, &exec.environment);
        let program = &exec.program;
        let status = self.status_of(command).map_err(|error| {
            Diagnostic::error(Code::RunExec, format!("cannot run `{program}`: {error}"))
                .at(span)
                .help("check its name; list it under `tools` in [requires] to skip where it is absent")
        })?;
        if status.code() == Some(exec.exit) {
            return Ok(());
        }
        let ended = match status.code() {
            Some(code) => format!("exited with {code}"),
            None => {
                let signal = status.signal().unwrap_or_default();
                let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
                format!("was killed by {name}")
            }
        };
        let message = format!("`{program}` must exit with {}, but {ended}", exec.exit);
        Err(Diagnostic::error(Code::ExpectExit, message)
            .at(span)
            .help("see what it printed, or set `exit`"))
    }

    /// Kills what they left running. An error means that some of their output is lost.
    pub fn finish(&self) -> io::Result<()> {
        let Some(relays) = self.relays().take() else { return Ok(()) };
        descendants::kill_all();
        relays.iter().try_for_each(|relay| relay.flush())
    }

    fn relays(&self) -> MutexGuard<'_, Option<Vec<Arc<Relay>>>> {
        lock(&self.relays)
    }

    fn status_of(&self, mut command: Command) -> io::Result<ExitStatus> {
        let mut relays = self.relays();
        let relays = relays.get_or_insert_default();
        let mut pipe_to = |sink| {
            let (relay, writer) = Relay::to(sink)?;
            relays.push(relay);
            io::Result::Ok(writer)
        };
        let out = pipe_to(stdout())?;
        let is_merged = fstat(stdout())?.st_ino == fstat(stderr())?.st_ino;
        command.stderr(if is_merged { out.try_clone()? } else { pipe_to(stderr())? }).stdout(out);
        let status = command.status()?;
        // A relay whose thread has let go of it has nothing more to come.
        let (open, closed) = relays.drain(..).partition::<Vec<_>, _>(|r| Arc::strong_count(r) > 1);
        *relays = open;
        relays.iter().chain(&closed).try_for_each(|relay| relay.flush()).map(|()| status)
    }

    /// A relative path is one that the case has made in its scratch folder, or else the spec's.
    fn locate(&self, program: &str, span: &Span) -> PathBuf {
        let made = self.scratch.join(program);
        match (program.contains('/'), made.exists()) {
            (false, _) => program.into(),
            (true, true) => made,
            (true, false) => {
                std::path::absolute(span.file.with_file_name("").join(program)).unwrap_or(made)
            }
        }
    }

    /// The variables that hide from a program every GPU that the case does not hold.
    fn visible_devices(&self, held: &[usize]) -> Vec<(&'static str, String)> {
        let vendor = held.first().and_then(|&ordinal| self.devices[ordinal].target.vendor());
        let Some(vendor) = vendor else {
            let unset =
                [HIP_DEVICES, CUDA_DEVICES].into_iter().filter(|&v| !self.spec.env.contains_key(v));
            return unset.map(|variable| (variable, "-1".to_owned())).collect();
        };
        let filter = Filter::of_runtime(vendor);
        vec![(filter.variable, filter.narrowed(held))]
    }
}

impl Drop for Programs<'_> {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
