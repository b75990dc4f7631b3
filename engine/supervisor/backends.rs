//! Which backend a run uses.

use clap::ValueEnum;

use super::Interrupt;
use super::process::Worker;
use crate::device::Unavailable;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::protocol::Request;
use crate::scenario::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum BackendName {
    Hip,
    Cuda,
    Offload,
    OffloadHost,
    Cpu,
    /// The CPU, with warps of 32.
    NarrowCpu,
}

impl BackendName {
    /// What a worker is started with.
    pub(super) fn argument(self) -> &'static str {
        if self == Self::NarrowCpu { "narrow-cpu" } else { self.name() }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Hip => "hip",
            Self::Cuda => "cuda",
            Self::Offload => "offload",
            Self::OffloadHost => "offload-host",
            Self::Cpu | Self::NarrowCpu => "cpu",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum BackendChoice {
    /// HIP, else CUDA, else the CPU
    Auto,
    /// HIP, else CUDA
    Gpu,
    Hip,
    Cuda,
    /// The GPUs of LLVM's liboffload
    Offload,
    /// liboffload's host device, which runs no kernels
    OffloadHost,
    Cpu,
    #[value(skip)]
    NarrowCpu,
}

impl BackendChoice {
    /// A warp size is for the CPU, which `auto` then means.
    pub fn with_warp_size(self, size: Option<u32>) -> Result<Self, Diagnostic> {
        match (self, size) {
            (_, None) => Ok(self),
            (Self::Auto | Self::Cpu, Some(32)) => Ok(Self::NarrowCpu),
            (Self::Auto | Self::Cpu, Some(_)) => Ok(Self::Cpu),
            _ => {
                Err(Diagnostic::error(Code::CommandWarpSize, "`--warp-size` is for the CPU device")
                    .help("a GPU has the warps that it has: leave it out, or give `--backend cpu`"))
            }
        }
    }

    /// The sanitizer is the CPU's, which `auto` then means.
    pub fn with_sanitizer(self, sanitize: bool) -> Result<Self, Diagnostic> {
        match (self, sanitize) {
            (Self::Auto, true) => Ok(Self::Cpu),
            (_, false) | (Self::Cpu | Self::NarrowCpu, _) => Ok(self),
            _ => Err(Diagnostic::error(Code::CommandSanitize, "`--sanitize` is for the CPU device").help(
                "give `--backend cpu`, or run a vendor's: `--wrapper compute-sanitizer --no-guards`",
            )),
        }
    }

    fn candidates(self) -> &'static [BackendName] {
        use BackendName::{Cpu, Cuda, Hip, NarrowCpu, Offload, OffloadHost};
        match self {
            Self::Auto => &[Hip, Cuda, Cpu],
            Self::Gpu => &[Hip, Cuda],
            Self::Hip => &[Hip],
            Self::Cuda => &[Cuda],
            Self::Offload => &[Offload],
            Self::OffloadHost => &[OffloadHost],
            Self::Cpu => &[Cpu],
            Self::NarrowCpu => &[NarrowCpu],
        }
    }

    /// Starts the first worker. A backend that is absent is passed over, and a broken one is not.
    pub(super) fn start(
        self,
        interrupt: &Interrupt,
    ) -> Result<(BackendName, Worker, Machine), Diagnostic> {
        let (mut reasons, mut helps) = (Vec::new(), Vec::new());
        for &backend in self.candidates() {
            let Unavailable { broken, reason, help } = match Worker::start(backend, &[], interrupt)
            {
                Ok((worker, machine)) => return Ok((backend, worker, machine)),
                Err(unavailable) => unavailable,
            };
            if broken {
                (reasons, helps) = (Vec::new(), Vec::new());
            }
            reasons.push(format!("{} is not usable here: {reason}", backend.name()));
            helps.push(help);
            if broken {
                break;
            }
        }
        if self == Self::Auto {
            helps.push("to pass over it, name another with `--backend`".to_owned());
        }
        Err(Diagnostic::error(Code::BackendUnusable, reasons.join("\n")).help(helps.join("\n")))
    }
}

/// What each of the backends has, or why it cannot be used.
/// The devices in `only`, or else all, come with their settings.
pub fn survey(
    choice: BackendChoice,
    only: &[usize],
) -> Vec<(BackendName, Result<Machine, Unavailable>)> {
    let ask = |backend| {
        let (mut worker, _) = Worker::start(backend, &[], &Interrupt::default())?;
        _ = worker.tell(&Request::Describe(only.to_vec()));
        worker.announcement()
    };
    choice.candidates().iter().map(|&backend| (backend, ask(backend))).collect()
}
