//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use globset::{Glob, GlobMatcher};

use crate::diagnostic::Diagnostic;
use crate::kernel::binary::Family;
use crate::kernel::{cpu_target, is_cpu};
use crate::plan::MAX_DEVICES;
use crate::report::PlanFormat;
use crate::run::{BackendChoice, BackendName, Options, Selection, Task, Wrapper};
use crate::spec::{Mode, Setting, Word, parse_duration};

const EXIT_CODES: &str = "\
Exit codes:
  0  nothing failed, and something ran
  1  a case failed, crashed, timed out or was cancelled
  2  a spec or the command is invalid, or a kernel does not compile
  3  the backend is not usable here
  4  nothing ran: no case matched, or all were skipped";

/// Runs GPU test scenarios, declared in TOML, on HIP, on CUDA or with no GPU
#[derive(Parser)]
#[command(name = "hipscen", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run specs
    #[command(after_help = EXIT_CODES)]
    Run(Box<RunArguments>),
    /// Validate, compile and plan specs, and run nothing
    Check {
        #[command(flatten)]
        cases: Cases,
        #[command(flatten)]
        target: Target,
    },
    /// Print the ids of cases
    List {
        #[command(flatten)]
        cases: Cases,
    },
    /// Show each case's steps, with their streams and what they wait for
    Plan {
        #[command(flatten)]
        cases: Cases,
        #[command(flatten)]
        target: Target,
        /// How to show them
        #[arg(long, default_value = "text")]
        format: PlanFormat,
    },
    /// Compile specs' modules ahead of time, with no GPU, for `run --built`
    Build(BuildArguments),
    /// Describe a code object, bundle, cubin, PTX or fatbin, or those inside a program
    Inspect {
        /// The file
        file: PathBuf,
        /// Say which entry this GPU would load, such as gfx942 or sm_90
        #[arg(long, value_name = "ARCH", value_parser = gpu)]
        target: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show each backend's devices with their properties, or why it cannot be used
    Devices {
        /// The devices to show [default: all]
        #[arg(value_name = "INDEX")]
        only: Vec<usize>,
        /// Which backends to look at
        #[arg(long, default_value = "auto")]
        backend: BackendChoice,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of a spec
    Schema,
    #[command(hide = true)]
    Worker { backend: BackendName, board: i32 },
    #[command(hide = true)]
    WrappedWorker { backend: BackendName, meeting_place: PathBuf },
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub cases: Cases,
    /// What to run on
    #[arg(long, default_value = "auto")]
    pub backend: BackendChoice,
    #[command(flatten)]
    pub devices: Devices,
    #[command(flatten)]
    pub warps: Warps,
    /// Cases to run at once [default: 1 on GPUs, one for each core on the CPU]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Give each case a process of its own
    #[arg(long)]
    pub isolate: bool,
    /// Each case's time limit, such as 90s, in place of its spec's
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Submit each plan this way, in place of its spec's
    #[arg(long, value_parser = mode())]
    pub mode: Option<Mode>,
    /// Find stray accesses, uninitialised reads, races and divergence, on the CPU device
    #[arg(long, conflicts_with_all = ["coverage", "built"])]
    pub sanitize: bool,
    /// Run each case under a profiler, debugger or sanitizer, such as "rocprofv3 --sys-trace"
    #[arg(long, value_name = "COMMAND")]
    pub wrapper: Option<Wrapper>,
    /// Where each case's folder goes, with its wrapper's files
    #[arg(long, value_name = "DIR", default_value = "hipscen-artifacts")]
    pub artifacts: PathBuf,
    /// Leave out guards and poison, which hide mistakes from a sanitizer
    #[arg(long)]
    pub no_guards: bool,
    /// Write a JSON report
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Count what each kernel runs, write it as lcov, and print what no spec reached
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,
    /// Take modules from this folder, which `build` filled, and compile nothing
    #[arg(long, value_name = "DIR")]
    pub built: Option<PathBuf>,
}

#[derive(Args)]
pub struct BuildArguments {
    #[command(flatten)]
    pub cases: Cases,
    /// The GPUs that will run them, such as gfx942,sm_90; or cpu
    #[arg(long = "target", value_name = "ARCH", required = true, value_delimiter = ',', value_parser = target)]
    pub targets: Vec<String>,
    /// The folder to put the modules in
    #[arg(long, short, value_name = "DIR", default_value = "built")]
    pub out: PathBuf,
    /// How many devices they will have, where a module or a kernel's name depends on it
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_DEVICES as i64))]
    pub devices: Option<u16>,
    #[command(flatten)]
    pub warps: Warps,
    /// Instrument them, for `run --coverage`
    #[arg(long)]
    pub coverage: bool,
    /// Cases to build at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Each case's time limit, such as 90s, in place of its spec's
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub struct Cases {
    /// Specs, folders to search for specs, or globs
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Override a param, or pin an axis
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<Setting>,
    /// Take only cases with this tag, or another one given
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Take only cases whose id matches this glob, or another one given
    #[arg(long = "filter", value_name = "GLOB", value_parser = glob)]
    filters: Vec<GlobMatcher>,
}

#[derive(Args)]
pub struct Devices {
    /// Logical devices; more than there are GPUs shares them [default: every GPU, or 2 on the CPU]
    #[arg(long = "devices", value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_DEVICES as i64))]
    pub count: Option<u16>,
}

#[derive(Args)]
pub struct Warps {
    /// The lanes in a warp of the CPU device [default: 64]
    #[arg(long, value_name = "N", value_parser = warp_size())]
    pub warp_size: Option<u32>,
}

#[derive(Args)]
pub struct Target {
    /// Whose facts and compiler to use
    #[arg(long, default_value = "cpu")]
    backend: BackendChoice,
    #[command(flatten)]
    devices: Devices,
    #[command(flatten)]
    warps: Warps,
    /// Plan each case for this way of submitting it, in place of its spec's
    #[arg(long, value_parser = mode())]
    mode: Option<Mode>,
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::NAMES.iter().map(|(name, _)| name)).try_map(|text| {
        let known = Mode::NAMES.iter().find(|(name, _)| *name == text);
        known.map(|(_, mode)| *mode).ok_or("no such mode")
    })
}

fn warp_size() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["32", "64"]).try_map(|text| text.parse::<u32>())
}

fn target(text: &str) -> Result<String, &'static str> {
    let is_known = is_cpu(text) || Family::of_target(text).is_some();
    is_known.then(|| text.to_owned()).ok_or("write one like gfx942, sm_90 or cpu")
}

fn gpu(text: &str) -> Result<String, &'static str> {
    Family::of_target(text).map(|_| text.to_owned()).ok_or("write one like gfx942 or sm_90")
}

fn glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(Glob::new(text)?.compile_matcher())
}

impl From<Cases> for Selection {
    fn from(Cases { paths, settings, tags, filters }: Cases) -> Self {
        Self { paths, settings, tags, filters }
    }
}

impl Target {
    pub fn options(&self, task: Task) -> Result<Options, Diagnostic> {
        Ok(Options {
            devices: self.devices.count.map(usize::from),
            // Plans are printed as they come, and should come in order.
            jobs: (task == Task::Plan).then_some(NonZeroUsize::MIN),
            mode: self.mode,
            ..Options::new(task, self.backend.with_warp_size(self.warps.warp_size)?)
        })
    }
}

impl Warps {
    /// The targets, with these warps for the CPU.
    pub fn apply(&self, mut targets: Vec<String>) -> Result<Vec<String>, Diagnostic> {
        let Some(size) = self.warp_size else { return Ok(targets) };
        if !targets.iter().any(|target| target == "cpu") {
            let error =
                Diagnostic::error("command::warp_size", "`--warp-size` is for the CPU device");
            return Err(error.help("leave it out, or give `--target cpu`"));
        }
        for target in targets.iter_mut().filter(|target| *target == "cpu") {
            cpu_target(size).clone_into(target);
        }
        Ok(targets)
    }
}
