//! `hipscen fleet run`: builds a `hipscen run` command for each pool (one kind of machine), has
//! `crate::fleet` run it through Slurm in shards (parts of the suite), and writes the reports.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::{Args, Parser};

use super::arguments::{Arguments, Command, ReportFiles, first_line};
use super::report::publish;
use super::run::Prepared;
use super::{Outcome, system_error};
use crate::diagnostic::{Code, Diagnostic, Exit, did_you_mean};
use crate::fleet::{self, Fleet, Pool, PoolPlan};
use crate::output::Kind;
use crate::report::{self, Annotations, Format, Outputs, ReservedPaths, confirm_all};
use crate::suite::Reads;
use crate::supervisor::Interrupt;

#[derive(Args)]
pub struct FleetArguments {
    /// The fleet file [default: the one *.fleet.toml in this folder]
    file: Option<PathBuf>,
    /// Run only this pool, or another one given
    #[arg(long = "pool", value_name = "NAME")]
    pools: Vec<String>,
    /// Override a param, or pin an axis
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Take only cases with this tag, or another one given
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Take only cases whose id matches this glob, or another one given
    #[arg(long = "filter", value_name = "GLOB")]
    filters: Vec<String>,
    /// Where each run's scripts, logs and reports go. The nodes must share it
    #[arg(long, short, value_name = "DIR", default_value = "hipscen-fleet")]
    out: PathBuf,
    /// Print the scripts, and submit nothing
    #[arg(long)]
    dry_run: bool,
    /// More arguments for each shard's `hipscen run`
    #[arg(last = true, value_name = "ARGUMENT")]
    further: Vec<OsString>,
    #[command(flatten)]
    reports: ReportFiles,
}

pub fn run(arguments: &FleetArguments) -> Outcome {
    if arguments.dry_run {
        let folder = arguments.out_folder()?.join("RUN");
        arguments.plans()?.iter().for_each(|(plan, _)| report::print(&plan.dry_run(&folder)));
        return Ok(Exit::Success);
    }
    // Old reports are removed first, so that a later error cannot leave one looking current.
    let reads = &Reads::default();
    let reserve = |files| {
        let mut reserved = ReservedPaths::default();
        let outputs = Outputs::reserve(&mut reserved, files, Kind::MergedReport, reads);
        reserved.into_result().map(|()| outputs)
    };
    arguments.file.iter().for_each(|file| reads.add(file));
    let mut outputs = reserve(arguments.reports.named())?;
    let out = arguments.out_folder()?;
    let (plans, reads_of_pools): (Vec<_>, Vec<_>) = arguments.plans()?.into_iter().unzip();
    reads_of_pools.iter().try_for_each(|reads| confirm_all(outputs.destinations(), reads))?;
    let folder = new_folder(&out)?;
    let kept = [(Format::Json, "report.json"), (Format::Html, "report.html")];
    outputs.extend(reserve(kept.map(|(format, name)| (format, folder.join(name))).into())?);
    let annotations = Annotations::on_github();
    let interrupt = Interrupt::on_signals().map_err(|error| system_error(&error))?;
    let shown = report::one_line(&folder.to_string_lossy());
    report::print(&format!("Scripts, logs and reports go to {shown}\n"));
    let report = fleet::run(&plans, &folder, &interrupt)
        .inspect_err(|_| _ = std::fs::remove_dir(&folder))?;
    publish(&report, "\n", &mut outputs, reads, annotations)
}

/// Makes this run's folder in `out`, named with the time and some random characters.
fn new_folder(out: &Path) -> Result<PathBuf, Diagnostic> {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let prefix = now.replace([':', '-'], "") + "-";
    let made = std::fs::create_dir_all(out)
        .and_then(|()| tempfile::Builder::new().prefix(&prefix).tempdir_in(out));
    made.map(tempfile::TempDir::keep).map_err(|error| {
        let message = format!("cannot make a folder in {}: {error}", out.display());
        Diagnostic::error(Code::CommandOut, message)
            .help("give `--out` a folder that can be written, and that the nodes share")
    })
}

impl FleetArguments {
    fn out_folder(&self) -> Result<PathBuf, Diagnostic> {
        let out = std::path::absolute(&self.out).map_err(|error| system_error(&error))?;
        if out.to_str().is_none_or(|out| out.contains('\\')) {
            let message = format!("Slurm cannot name a log in {}", out.display());
            let help = "give `--out` a path that is UTF-8, with no backslash";
            return Err(Diagnostic::error(Code::CommandOut, message).help(help));
        }
        Ok(out)
    }

    /// Each pool's plan, with the files that its cases read.
    fn plans(&self) -> Result<Vec<(PoolPlan, Reads)>, Vec<Diagnostic>> {
        let mut fleet = Fleet::load(&self.file.clone().map_or_else(only_fleet_file, Ok)?)?;
        let mut pools = std::mem::take(&mut fleet.pools);
        let names = Vec::from_iter(pools.iter().map(|pool| &pool.name));
        if let Some(name) = self.pools.iter().find(|name| !names.contains(name)) {
            let error = Diagnostic::error(Code::CommandPool, format!("there is no pool `{name}`"));
            return Err(error.help(did_you_mean(name, names)).into());
        }
        pools.retain(|pool| self.pools.is_empty() || self.pools.contains(&pool.name));
        pools.into_iter().map(|pool| self.plan(&fleet, pool)).collect()
    }

    /// Parses the shards' command and chooses its cases here, so that a mistake is found before any
    /// job has waited in a queue.
    fn plan(&self, fleet: &Fleet, pool: Pool) -> Result<(PoolPlan, Reads), Vec<Diagnostic>> {
        let command = self.command(fleet, &pool).map_err(|error| system_error(&error))?;
        let refused = |why: &str| {
            let message = format!("the pool `{}` cannot run: {why}", pool.name);
            let error = Diagnostic::error(Code::CommandPool, message).at(&pool.span);
            Err(error.help("check its `args`, and the arguments after `--`").into())
        };
        let run = match Arguments::try_parse_from(&command).map(|parsed| parsed.command) {
            Ok(Command::Run(run)) => run,
            Ok(_) => unreachable!("the command begins with `run`"),
            Err(error) => return refused(first_line(&error).trim_start_matches("error: ")),
        };
        let writes_a_file =
            !run.reports.named().is_empty() || run.trace.is_some() || run.coverage.is_some();
        if run.part.shard()?.is_some() || writes_a_file || run.watch {
            let why = "its shards would all have one `--shard`, write one file, or never end";
            return refused(why);
        }
        let Prepared { suite, options, .. } = run.prepare()?;
        let errors = Vec::from_iter(suite.problems.iter().filter(|it| it.is_error()).cloned());
        let directory = std::env::current_dir().map_err(|error| system_error(&error))?;
        let plan = PoolPlan { pool, command, directory, suite };
        if errors.is_empty() { Ok((plan, options.reads)) } else { Err(errors) }
    }

    /// The `hipscen run` command for a pool, without `--shard` and `--json`.
    fn command(&self, fleet: &Fleet, pool: &Pool) -> std::io::Result<Vec<OsString>> {
        let program =
            pool.hipscen.clone().map_or_else(|| std::env::current_exe().map(Into::into), Ok)?;
        let mut command = vec![program, "run".into()];
        command.extend(fleet.specs.iter().map(|path| Path::new(".").join(path).into()));
        let mut add = |flag: &str, value: &std::ffi::OsStr| {
            command.push([flag.as_ref(), value].join("=".as_ref()))
        };
        add("--backend", pool.backend.as_ref());
        add("--pool", pool.name.as_ref());
        fleet.known.iter().chain(&pool.known).for_each(|file| add("--known", file.as_ref()));
        for (flag, values) in
            [("--set", &self.settings), ("--tag", &self.tags), ("--filter", &self.filters)]
        {
            values.iter().for_each(|value| add(flag, value.as_ref()));
        }
        command
            .extend(pool.arguments.iter().map(OsString::from).chain(self.further.iter().cloned()));
        Ok(command)
    }
}

fn only_fleet_file() -> Result<PathBuf, Diagnostic> {
    let names =
        Path::new(".").read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_fleet_file = |name: &OsString| name.as_encoded_bytes().ends_with(b".fleet.toml");
    match &Vec::from_iter(names.filter(is_fleet_file))[..] {
        [only] => Ok(only.into()),
        all => {
            let message = format!("this folder has {} *.fleet.toml files", all.len());
            Err(Diagnostic::error(Code::CommandPath, message).help("name the fleet file"))
        }
    }
}
