//! Runs the programs of a case's `exec` steps, and checks how they exit.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};

use rustix::fs::fstat;
use rustix::stdio::{stderr, stdout};

use super::Fallible;
use super::program_output::Forwarder;
use crate::device::DeviceFacts;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::os::{descendants, lock};
use crate::protocol::{CUDA_DEVICES, GpuFilter, HIP_DEVICES, set_environment};
use crate::scenario::Exec;
use crate::spec::Spec;

/// Runs one case's programs. When it drops, it kills any process that they have left running.
pub struct Programs<'a> {
    spec: &'a Spec,
    scratch: &'a Path,
    devices: &'a [DeviceFacts],
    /// The forwarders whose pipes may still be written to. `None` until a program has run.
    forwarders: Mutex<Option<Vec<Arc<Forwarder>>>>,
}

impl<'a> Programs<'a> {
    pub fn new(spec: &'a Spec, scratch: &'a Path, devices: &'a [DeviceFacts]) -> Self {
        Self { spec, scratch, devices, forwarders: Mutex::default() }
    }

    /// Runs a program to its end. It sees only the GPUs in `held`, and prints to the case's output.
    pub fn run(&self, exec: &Exec, span: &Span, held: &[usize]) -> Fallible {
        let mut command = Command::new(self.locate(&exec.program, span));
        command.args(&exec.arguments).current_dir(self.scratch).envs(self.visible_devices(held));
        if !self.spec.env.contains_key("TMPDIR") {
            // This process runs many cases, so its own `TMPDIR` would carry files over to the next.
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
        let signal = status.signal().and_then(signal_hook::low_level::signal_name);
        let ended = match status.code() {
            Some(code) => format!("exited with {code}"),
            None => format!("was killed by {}", signal.unwrap_or("a signal")),
        };
        let message = format!("`{program}` must exit with {}, but {ended}", exec.exit);
        let help = "see what it printed, or set `exit`";
        Err(Diagnostic::error(Code::ExpectExit, message).at(span).help(help))
    }

    /// Kills what the programs left running. An error means that some of their output is lost.
    pub fn finish(&self) -> io::Result<()> {
        let Some(forwarders) = lock(&self.forwarders).take() else { return Ok(()) };
        descendants::kill_all();
        forwarders.iter().try_for_each(|forwarder| forwarder.flush())
    }

    fn status_of(&self, mut command: Command) -> io::Result<ExitStatus> {
        let mut forwarders = lock(&self.forwarders);
        let forwarders = forwarders.get_or_insert_default();
        let mut pipe_to = |sink| {
            let (forwarder, writer) = Forwarder::to(sink)?;
            forwarders.push(forwarder);
            io::Result::Ok(writer)
        };
        let out = pipe_to(stdout())?;
        let is_merged = fstat(stdout())?.st_ino == fstat(stderr())?.st_ino;
        command.stderr(if is_merged { out.try_clone()? } else { pipe_to(stderr())? }).stdout(out);
        let status = command.status()?;
        // Once its thread has dropped a forwarder, nothing more can come through that pipe.
        let closed = Vec::from_iter(forwarders.extract_if(.., |it| Arc::strong_count(it) == 1));
        forwarders.iter().chain(&closed).try_for_each(|it| it.flush()).map(|()| status)
    }

    /// Looks for a relative path in the scratch folder, and then in the spec's folder.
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

    /// The environment variables that hide every GPU that the case does not hold.
    fn visible_devices(&self, held: &[usize]) -> Vec<(&'static str, String)> {
        let vendor = held.first().and_then(|&ordinal| self.devices[ordinal].target.vendor());
        let Some(vendor) = vendor else {
            let unset =
                [HIP_DEVICES, CUDA_DEVICES].into_iter().filter(|&v| !self.spec.env.contains_key(v));
            return unset.map(|variable| (variable, "-1".to_owned())).collect();
        };
        let filter = GpuFilter::of_runtime(vendor);
        vec![(filter.variable, filter.narrowed(held))]
    }
}

impl Drop for Programs<'_> {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
