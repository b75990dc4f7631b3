//! The commands and their shared flags, for clap. A doc comment on a command or a flag is its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use globset::{Glob, GlobMatcher};

use super::configuration::Configuration;
use super::editors::Schema;
use super::export::ExportArguments;
use super::fleet::FleetArguments;
use super::new::NewArguments;
use super::report::ReportArguments;
use super::run::RunArguments;
use super::worker::WorkerCommand;
use crate::diagnostic::{Code, Diagnostic};
use crate::protocol::{CaseOptions, Task};
use crate::report::{Format, PlanFormat};
use crate::scenario::MAX_DEVICES;
use crate::spec::{Mode, Setting, Word, find_root, parse_duration};
use crate::suite::{Selection, Shard};
use crate::supervisor::Options;
use crate::target::{BackendChoice, Target};

const EXIT_CODES: &str = "\
Exit codes:
  0  nothing failed, and something ran
  1  a case failed, crashed, timed out, passed unexpectedly or was cancelled;
     a skip was denied; a shard was lost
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
    /// Draft a spec from a file of kernels
    New(NewArguments),
    /// Validate, compile and plan specs, and run nothing
    Check {
        #[command(flatten)]
        cases: Cases,
        #[command(flatten)]
        planning: Planning,
    },
    /// Print the ids of cases
    List {
        #[command(flatten)]
        cases: Cases,
        #[command(flatten)]
        part: ShardFlag,
    },
    /// Show each case's steps, with their streams and what they wait for
    Plan {
        #[command(flatten)]
        cases: Cases,
        #[command(flatten)]
        planning: Planning,
        /// How to show them
        #[arg(long, default_value = "text", value_parser = plan_format())]
        format: PlanFormat,
    },
    /// Write one case as a HIP or CUDA program that needs no hipscen, checks included
    Export(ExportArguments),
    /// Compile specs' modules ahead of time, with no GPU, for `run --built`
    Build(BuildArguments),
    /// Describe a code object, bundle, cubin, PTX or fatbin, or those inside a program
    Inspect {
        /// The file
        file: PathBuf,
        /// Say which entry this GPU would load, such as gfx942 or sm_90
        #[arg(long, value_name = "ARCH", value_parser = gpu)]
        target: Option<Target>,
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
        #[arg(long, default_value = "auto", value_parser = one_of(BackendChoice::all()))]
        backend: BackendChoice,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Merge JSON reports, and write them in other forms
    #[command(after_help = EXIT_CODES)]
    Report(ReportArguments),
    /// Run a suite on Slurm pools
    #[command(subcommand)]
    Fleet(FleetCommand),
    /// Print the JSON Schema of a spec, or of another kind of file
    Schema {
        /// The kind of file
        #[arg(value_name = "KIND", default_value = "spec")]
        of: Schema,
    },
    /// Print a shell's completions
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages
    Man {
        /// The folder for them, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    #[command(flatten)]
    Worker(WorkerCommand),
}

#[derive(Subcommand)]
pub enum FleetCommand {
    /// Submit each pool's shards as a job array, follow them, and merge their reports
    #[command(after_help = EXIT_CODES)]
    Run(FleetArguments),
}

#[derive(Args)]
pub struct ShardFlag {
    /// Take only this part of the cases: K/N from 1, or `auto` in Slurm or GitLab, or `auto/N` in Kubernetes
    #[arg(long, value_name = "K/N")]
    shard: Option<String>,
}

impl ShardFlag {
    pub fn shard(&self) -> Result<Option<Shard>, Diagnostic> {
        let parse = |text: &String| {
            Shard::parse(text).map_err(|error| {
                Diagnostic::error(Code::CommandShard, format!("`--shard {text}`: {error}"))
                    .help("to take the second of four parts, give `--shard 2/4`")
            })
        };
        self.shard.as_ref().map(parse).transpose()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportFiles {
    /// Write a JSON report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write one HTML page that needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a summary in Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl ReportFiles {
    pub fn named(&self) -> Vec<(Format, PathBuf)> {
        use Format::{Html, Json, Junit, Markdown};
        let Self { json, junit, html, markdown } = self;
        let all = [(Json, json), (Junit, junit), (Html, html), (Markdown, markdown)];
        all.into_iter().filter_map(|(format, path)| Some((format, path.clone()?))).collect()
    }
}

#[derive(Args)]
pub struct BuildArguments {
    #[command(flatten)]
    pub cases: Cases,
    /// The GPUs that will run them, such as gfx942,sm_90; or cpu
    #[arg(long = "target", value_name = "ARCH", required = true, value_delimiter = ',', value_parser = target)]
    pub targets: Vec<Target>,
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
    /// Specs, folders to search for specs, or globs [default: hipscen.toml's `specs`, or .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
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
    #[arg(long, value_name = "N", value_parser = one_of([("32", "", 32_u32), ("64", "", 64)]))]
    pub warp_size: Option<u32>,
}

#[derive(Args)]
pub struct Planning {
    /// Whose facts and compiler to use
    #[arg(long, default_value = "cpu", value_parser = one_of(BackendChoice::all()))]
    backend: BackendChoice,
    #[command(flatten)]
    devices: Devices,
    #[command(flatten)]
    warps: Warps,
    /// Plan each case for this way of submitting it, in place of its spec's
    #[arg(long, value_parser = mode())]
    mode: Option<Mode>,
}

/// Parses a value that is one of a few words. Each row is a word, its help or "", and its value.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    rows: impl IntoIterator<Item = (&'static str, &'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let rows = Vec::from_iter(rows);
    let words = rows.iter().map(|&(word, help, _)| {
        PossibleValue::new(word).help(Some(help).filter(|help| !help.is_empty()))
    });
    PossibleValuesParser::new(words).try_map(move |text| {
        rows.iter().find(|row| row.0 == text).map(|row| row.2).ok_or("no such value")
    })
}

pub fn mode() -> impl TypedValueParser<Value = Mode> {
    one_of(Mode::names().into_iter().filter_map(|name| Some((name, "", Mode::from_name(name)?))))
}

fn plan_format() -> impl TypedValueParser<Value = PlanFormat> {
    one_of([
        ("text", "The steps in the order of submission", PlanFormat::Text),
        ("dot", "A graph for Graphviz", PlanFormat::Dot),
        ("mermaid", "A flowchart for Mermaid, of one case", PlanFormat::Mermaid),
        ("svg", "A picture of one case", PlanFormat::Svg),
        ("json", "All the cases in one document", PlanFormat::Json),
    ])
}

fn target(text: &str) -> Result<Target, &'static str> {
    let is_known = |target: &Target| target.is_cpu() || target.vendor().is_some();
    Some(text.into()).filter(is_known).ok_or("write one like gfx942, sm_90 or cpu")
}

fn gpu(text: &str) -> Result<Target, &'static str> {
    let is_gpu = |target: &Target| target.vendor().is_some();
    Some(text.into()).filter(is_gpu).ok_or("write one like gfx942 or sm_90")
}

/// The first line of clap's message, without the usage that follows it.
pub fn first_line(error: &clap::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

fn glob(text: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(Glob::new(text)?.compile_matcher())
}

impl Cases {
    /// The selection that the flags make, and the `hipscen.toml` of the suite that it is in.
    pub fn select(&self) -> Result<(Selection, Configuration), Vec<Diagnostic>> {
        let root = find_root(self.paths.first().map(PathBuf::as_path));
        let configuration = Configuration::load(root.as_deref())?;
        let paths = [&self.paths, &configuration.specs].into_iter().find(|paths| !paths.is_empty());
        let paths = paths.cloned().unwrap_or_else(|| vec![".".into()]);
        let (settings, tags, filters) =
            (self.settings.clone(), self.tags.clone(), self.filters.clone());
        Ok((Selection { paths, settings, tags, filters, root }, configuration))
    }
}

impl Planning {
    pub fn options(&self, task: Task) -> Result<Options, Diagnostic> {
        let devices = self.devices.count.map(usize::from);
        let case = CaseOptions { devices, mode: self.mode, ..CaseOptions::of(task) };
        let backend = self.backend.with_warp_size(self.warps.warp_size)?;
        // Plans are printed as they finish, so one job keeps them in order.
        let jobs = (task == Task::Plan).then_some(NonZeroUsize::MIN);
        Ok(Options { case, backend, jobs, ..Options::default() })
    }
}

impl Warps {
    /// Applies `--warp-size` to the CPU targets among `targets`.
    pub fn apply(&self, mut targets: Vec<Target>) -> Result<Vec<Target>, Diagnostic> {
        let Some(size) = self.warp_size else { return Ok(targets) };
        if !targets.iter().any(Target::is_plain_cpu) {
            let error =
                Diagnostic::error(Code::CommandWarpSize, "`--warp-size` is for the CPU device");
            return Err(error.help("leave it out, or give `--target cpu`"));
        }
        for target in targets.iter_mut().filter(|target| target.is_plain_cpu()) {
            *target = Target::cpu(size);
        }
        Ok(targets)
    }
}
