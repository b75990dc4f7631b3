//! The worker process: it loads one backend, then takes cases until it is told to go.

mod compile;
mod outside;
mod prepare;
mod uplink;

use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, RawFd};

use rustix::io::{FdFlags, fcntl_setfd};

pub(super) use self::uplink::Uplink;
use super::BackendName;
use super::execute::execute;
use super::protocol::{Ending, Job, Message, Request, Task};
use crate::device::{Backend, Cpu, Driver, Offload, Unavailable};
use crate::kernel::Cache;
use crate::plan::Machine;

/// `board` is a descriptor that the main process left open for this one.
pub fn serve(backend: BackendName, board: RawFd) -> io::Result<()> {
    // SAFETY: `F_GETFD` only asks whether the number is an open descriptor.
    if board <= libc::STDERR_FILENO || unsafe { libc::fcntl(board, libc::F_GETFD) } < 0 {
        return Err(io::Error::other("a worker is started by hipscen itself"));
    }
    // SAFETY: it is open, and was inherited, so nothing else in this process owns it.
    let board = unsafe { File::from_raw_fd(board) };
    fcntl_setfd(&board, FdFlags::CLOEXEC)?;
    let uplink = Uplink::open(board)?;
    // One thread's panic would leave the others waiting for it.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    match backend {
        BackendName::Hip => serve_on(Driver::hip(), &uplink),
        BackendName::Cuda => serve_on(Driver::cuda(), &uplink),
        BackendName::Offload => serve_on(Offload::gpus(), &uplink),
        BackendName::OffloadHost => serve_on(Offload::host(), &uplink),
        BackendName::Cpu => serve_on(Ok(Cpu::new()), &uplink),
    }
    Ok(())
}

fn serve_on<B: Backend>(backend: Result<B, Unavailable>, uplink: &Uplink) {
    let backend = match backend {
        Ok(backend) => backend,
        Err(unavailable) => return uplink.send(&Message::Ready(Err(unavailable))),
    };
    let machine =
        Machine { runtime: backend.runtime().clone(), devices: backend.devices().to_vec() };
    uplink.send(&Message::Ready(Ok(machine.clone())));
    let cache = Cache::from_env();
    while let Request::Job(job) = uplink.next_request() {
        let ending = work(&job, &backend, &machine, &cache, uplink);
        uplink.send(&Message::Finished(ending));
    }
}

fn work<B: Backend>(
    job: &Job,
    backend: &B,
    machine: &Machine,
    cache: &Cache,
    uplink: &Uplink,
) -> Ending {
    let (plan, images) = match prepare::plan(job, backend, machine, cache, uplink) {
        Ok(planned) => planned,
        Err(findings) => {
            findings.into_iter().for_each(|finding| uplink.report(finding));
            return Ending::Refused;
        }
    };
    plan.warnings.iter().for_each(|warning| uplink.report(warning.clone()));
    match job.task {
        Task::Check => {}
        Task::Plan => uplink.send(&Message::Outline(plan.outline())),
        Task::Run => return execute(&plan, &images, backend, uplink),
    }
    Ending::Complete { spent: false }
}
