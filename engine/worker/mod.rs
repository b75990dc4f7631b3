//! The worker process: it loads one backend, then does the supervisor's jobs until told to exit.
//!
//! Start at `tasks`, which has a function for each kind of job, and `prepare`, which most call.

mod build;
mod build_checks;
mod claims;
mod compile;
mod compile_errors;
mod compilers;
mod environment;
mod file_conflicts;
mod instrument;
mod job;
mod prepare;
mod program_files;
mod setup;
mod tasks;
mod watched_inputs;
mod wrapped;

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::path::Path;

use rustix::io::{FdFlags, fcntl_setfd};

use self::environment::RealEnvironment;
use self::job::{JobContext, LastSpec};
use crate::compile::Cache;
use crate::device::cpu::Cpu;
use crate::device::gpu::GpuBackend;
use crate::device::offload::Offload;
use crate::device::{Backend, Error, Unavailable};
use crate::execute::{SupervisorLink, probe};
use crate::os::descendants;
use crate::protocol::{Ending, Message, Request, broken_backend};
use crate::scenario::Machine;
use crate::target::{BackendConfig, BackendKind};

/// Runs a worker. `in_flight` is an inherited file for the table of submitted, unfinished steps.
pub fn serve(backend: BackendConfig, in_flight: RawFd) -> io::Result<()> {
    // SAFETY: `F_GETFD` only asks whether the number is an open descriptor.
    if in_flight <= libc::STDERR_FILENO || unsafe { libc::fcntl(in_flight, libc::F_GETFD) } < 0 {
        return Err(io::Error::other("a worker is started by hipscen itself"));
    }
    // SAFETY: the descriptor is open, and is not stdin, stdout or stderr. It was inherited, and
    // this process has opened no file yet, so nothing else here owns it.
    let in_flight = unsafe { File::from_raw_fd(in_flight) };
    fcntl_setfd(&in_flight, FdFlags::CLOEXEC)?;
    // The socket arrives as stdin, and is moved so that child processes do not inherit it.
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    load_and_serve(SupervisorLink::open(socket.into(), in_flight, None)?, backend);
    Ok(())
}

/// Runs a worker under `--wrapper`. It inherits no files, and fetches them from `socket_path`.
pub fn serve_wrapped(backend: BackendConfig, socket_path: &Path) -> io::Result<()> {
    let why = "cannot reach hipscen, which takes one worker for a case";
    let link =
        wrapped::connect(socket_path).map_err(|e| io::Error::other(format!("{why}: {e}")))?;
    load_and_serve(link, backend);
    wrapped::exit()
}

fn load_and_serve(link: &'static SupervisorLink, backend: BackendConfig) {
    descendants::adopt_orphans();
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // Remove Rust's handler, which lets the process live on if a library calls `raise` for one.
        // SAFETY: the default action runs no code of this program.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // A panic aborts the process, or else other threads would wait for ever for the one that died.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    match backend.kind {
        BackendKind::Hip => serve_on(GpuBackend::hip(), link),
        BackendKind::Cuda => serve_on(GpuBackend::cuda(), link),
        BackendKind::Offload => serve_on(Offload::gpus(), link),
        BackendKind::OffloadHost => serve_on(Offload::host(), link),
        BackendKind::Cpu if backend.has_warps_of_32 => serve_on(Ok(Cpu::with_warps_of(32)), link),
        BackendKind::Cpu => serve_on(Ok(Cpu::new()), link),
    }
}

fn serve_on<B: Backend>(backend: Result<B, Unavailable>, link: &'static SupervisorLink) {
    let backend = match backend {
        Ok(backend) => backend,
        Err(unavailable) => return link.send(&Message::Ready(Err(unavailable))),
    };
    link.send(&Message::Ready(Ok(machine(&backend))));
    let (backend, cache, mut last_spec) = (&backend, &Cache::from_env(), LastSpec::default());
    let help = "check the driver with the vendor's own tool";
    let unusable = |error: Error| broken_backend(error.to_string(), help);
    loop {
        link.send(&match link.next_request() {
            Request::Job(job) => {
                let (job, environment) = (&*job, &RealEnvironment::new(&job, backend, link));
                let ending = last_spec.decode(&job.case.files).and_then(|spec| {
                    tasks::perform(&JobContext { job, spec, backend, cache, link, environment })
                });
                let ending = ending.map_err(|findings| link.report_all(findings));
                Message::Finished(ending.unwrap_or(Ending::Refused))
            }
            Request::Describe(only) => {
                Message::Ready(machine_with_settings(backend, &only).map_err(unusable))
            }
            Request::Probe(gpus) => {
                let answered = gpus.into_iter().try_for_each(|gpu| probe(backend, gpu));
                Message::Ready(answered.map(|()| machine(backend)).map_err(unusable))
            }
            Request::Granted { .. } | Request::Reader(_) => continue,
            Request::Exit => return,
        });
    }
}

fn machine(backend: &impl Backend) -> Machine {
    let (runtime, devices) = (backend.runtime().clone(), backend.devices().to_vec());
    Machine { runtime, devices, is_build_target: false, rotation: 0 }
}

/// Adds the settings of the devices in `only`, or of all if it is empty. Each costs a GPU context.
fn machine_with_settings(backend: &impl Backend, only: &[usize]) -> Result<Machine, Error> {
    let mut machine = machine(backend);
    for (ordinal, device) in machine.devices.iter_mut().enumerate() {
        if only.is_empty() || only.contains(&ordinal) {
            device.properties.extend(backend.settings(ordinal)?);
        }
    }
    Ok(machine)
}
