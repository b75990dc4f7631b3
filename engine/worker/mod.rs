//! The worker process: it loads one backend, then takes cases until it is told to go.

mod build;
mod claims;
mod compile;
mod compile_errors;
mod environment;
mod export;
mod file_conflicts;
mod instrument;
mod job;
mod last_spec;
mod prepare;
mod program_files;
mod setup;
pub mod wrapped;

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::path::Path;

pub use environment::read_plain_file;
pub use job::Bench;
use rustix::io::{FdFlags, fcntl_setfd};

use crate::compile::Cache;
use crate::device::cpu::Cpu;
use crate::device::gpu::Driver;
use crate::device::offload::Offload;
use crate::device::{Backend, Error, Unavailable};
use crate::execute::{Uplink, probe};
use crate::os::descendants;
use crate::protocol::{Message, Request};
use crate::scenario::Machine;
use crate::supervisor::broken;
use crate::target::{BackendConfig, BackendKind};

/// `board` is a descriptor that the main process left open for this one.
pub fn serve(backend: BackendConfig, board: RawFd) -> io::Result<()> {
    // SAFETY: `F_GETFD` only asks whether the number is an open descriptor.
    if board <= libc::STDERR_FILENO || unsafe { libc::fcntl(board, libc::F_GETFD) } < 0 {
        return Err(io::Error::other("a worker is started by hipscen itself"));
    }
    // SAFETY: it is open, and was inherited, so nothing else in this process owns it.
    let board = unsafe { File::from_raw_fd(board) };
    fcntl_setfd(&board, FdFlags::CLOEXEC)?;
    // The socket comes as stdin, and is moved out of the reach of child processes.
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    serve_through(Uplink::open(socket.into(), board)?, backend);
    Ok(())
}

/// For a worker under a wrapper, which inherits nothing and calls at `meeting_place`.
pub fn serve_wrapped(backend: BackendConfig, meeting_place: &Path) -> io::Result<()> {
    let uplink = wrapped::settle(meeting_place).map_err(|error| {
        io::Error::other(format!(
            "cannot reach hipscen, which takes one worker for a case: {error}"
        ))
    })?;
    serve_through(uplink, backend);
    wrapped::leave()
}

fn serve_through(uplink: &'static Uplink, backend: BackendConfig) {
    descendants::adopt_orphans();
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // Rust's own handler lets the process live on if a library raises one of these itself.
        // SAFETY: the default action needs nothing of this program.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // One thread's panic would leave the others waiting for it.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    match backend.kind {
        BackendKind::Hip => serve_on(Driver::hip(), uplink),
        BackendKind::Cuda => serve_on(Driver::cuda(), uplink),
        BackendKind::Offload => serve_on(Offload::gpus(), uplink),
        BackendKind::OffloadHost => serve_on(Offload::host(), uplink),
        BackendKind::Cpu if backend.has_warps_of_32 => serve_on(Ok(Cpu::with_warps_of(32)), uplink),
        BackendKind::Cpu => serve_on(Ok(Cpu::new()), uplink),
    }
}

fn serve_on<B: Backend>(backend: Result<B, Unavailable>, uplink: &'static Uplink) {
    let backend = match backend {
        Ok(backend) => backend,
        Err(unavailable) => return uplink.send(&Message::Ready(Err(unavailable))),
    };
    uplink.send(&Message::Ready(Ok(machine(&backend))));
    let (cache, last_spec) = (Cache::from_env(), last_spec::LastSpec::default());
    let unusable =
        |error: Error| broken(error.to_string(), "check the driver with the vendor's own tool");
    loop {
        uplink.send(&match uplink.next_request() {
            Request::Job(job) => {
                let planned_from = &Default::default();
                let bench =
                    Bench { job: &job, backend: &backend, cache: &cache, uplink, planned_from };
                Message::Finished(bench.work(&last_spec))
            }
            Request::Describe(only) => {
                Message::Ready(with_settings(&backend, &only).map_err(unusable))
            }
            Request::Probe(gpus) => {
                let answered = gpus.into_iter().try_for_each(|gpu| probe(&backend, gpu));
                Message::Ready(answered.map(|()| machine(&backend)).map_err(unusable))
            }
            Request::Granted { .. } | Request::Reader(_) => continue,
            Request::Exit => return,
        });
    }
}

fn machine(backend: &impl Backend) -> Machine {
    Machine {
        runtime: backend.runtime().clone(),
        devices: backend.devices().to_vec(),
        is_imagined: false,
        turn: 0,
    }
}

/// Settings take a context on each device: on those in `only`, or else on all.
fn with_settings(backend: &impl Backend, only: &[usize]) -> Result<Machine, Error> {
    let mut machine = machine(backend);
    for (ordinal, device) in machine.devices.iter_mut().enumerate() {
        if only.is_empty() || only.contains(&ordinal) {
            device.properties.extend(backend.settings(ordinal)?);
        }
    }
    Ok(machine)
}
