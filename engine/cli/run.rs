//! `hipscen run`: combines the flags with `hipscen.toml`, runs the suite, and writes its reports.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::arguments::{Cases, Devices, ReportFiles, ShardFlag, Warps, mode, one_of};
use super::configuration::Configuration;
use super::{Outcome, run_suite, unusable_suite};
use crate::diagnostic::{Code, Diagnostic};
use crate::module::built::BuiltFolder;
use crate::output::Kind;
use crate::protocol::{CaseOptions, Task};
use crate::report::record::Run;
use crate::report::{
    Annotations, CoverageReport, Outputs, Recorder, Reporter, ReservedPaths, Terminal, TraceReport,
    confirm_all,
};
use crate::spec::{CONFIGURATION, Mode, Word, parse_duration};
use crate::suite::{Known, Reads, Suite};
use crate::supervisor::{Judging, Options, Wrapper};
use crate::target::BackendChoice;

const DEFAULT_ARTIFACTS: &str = "hipscen-artifacts";

// A switch that `hipscen.toml` can turn on takes `=false`, to turn it off again.
#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    pub part: ShardFlag,
    /// What to run on [default: auto]
    #[arg(long, help_heading = "Running", value_parser = one_of(BackendChoice::all()))]
    backend: Option<BackendChoice>,
    #[command(flatten, next_help_heading = "Running")]
    devices: Devices,
    #[command(flatten)]
    warps: Warps,
    /// Cases to run at once [default: one for each GPU, or for each core on the CPU]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Keep going, and run again the cases that a saved spec, kernel or header affects
    #[arg(long, conflicts_with_all = ["json", "junit", "html", "markdown", "trace", "coverage", "built"])]
    pub watch: bool,
    /// Give each case a process of its own
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    isolate: Option<bool>,
    /// Each case's time limit, such as 90s, in place of its spec's
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Submit each plan this way, in place of its spec's
    #[arg(long, value_parser = mode())]
    mode: Option<Mode>,
    /// Find stray accesses, uninitialised reads, races and divergence, on the CPU device
    #[arg(long, conflicts_with_all = ["coverage", "built"])]
    sanitize: bool,
    /// Run each case under a profiler, debugger or sanitizer, such as "rocprofv3 --sys-trace"
    #[arg(long, value_name = "COMMAND")]
    wrapper: Option<Wrapper>,
    /// Leave out guards and poison, which hide mistakes from a sanitizer
    #[arg(long)]
    no_guards: bool,
    /// Take modules from this folder, which `build` filled, and compile nothing
    #[arg(long, value_name = "DIR")]
    built: Option<PathBuf>,
    #[command(flatten)]
    verdicts: JudgingFlags,
    #[command(flatten)]
    pub reports: ReportFiles,
    /// This kind of machine's name in reports [default: from the backend]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pool: Option<String>,
    /// Keep each failing case's output and buffers here, and a wrapper's files
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Count what each kernel runs, write it as lcov, and print what no spec reached
    #[arg(long, value_name = "FILE")]
    pub coverage: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Judging")]
struct JudgingFlags {
    /// A file of known failures; give it again for more
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
    /// Try a case that fails up to N more times; if it then passes, it is flaky
    #[arg(long, value_name = "N")]
    retries: Option<usize>,
    /// Run each case N times, or until it fails
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,
    /// Start no more cases once one has failed
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    fail_fast: Option<bool>,
    /// Fail if a case is skipped, unless that is a known failure
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    deny_skips: Option<bool>,
    /// Record the snapshots that are missing or differ, from cases that otherwise pass
    #[arg(long, conflicts_with_all = ["no_guards", "watch"])]
    bless: bool,
    /// Succeed even if nothing runs
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    allow_empty: Option<bool>,
}

/// A run that is ready to start: the flags and `hipscen.toml` are combined, and the specs are read.
pub struct Prepared {
    pub suite: Suite,
    pub options: Options,
    pub allow_empty: bool,
    /// Where the specs were looked for.
    pub paths: Vec<PathBuf>,
    /// `hipscen.toml` and the files of known failures, which affect every case.
    pub settings_files: Vec<PathBuf>,
}

impl RunArguments {
    pub fn prepare(&self) -> Result<Prepared, Vec<Diagnostic>> {
        let (selection, defaults) = self.cases.select()?;
        let mut options = self.options(&defaults)?;
        let mut suite = Suite::gather(&selection);
        if !selection.is_narrowed() {
            suite.problems.extend(options.judging.known.unmatched(&suite));
        }
        let flags = [
            self.warps.warp_size.map(|size| format!("--warp-size={size}")),
            self.mode.map(|mode| format!("--mode={}", mode.name())),
            self.sanitize.then(|| "--sanitize".to_owned()),
        ];
        flags.iter().flatten().for_each(|flag| suite.add_to_digest(flag));
        let configuration = selection.root.map(|root| root.join(CONFIGURATION));
        let known = defaults.known.into_iter().chain(self.verdicts.known.clone());
        let settings_files = Vec::from_iter(configuration.into_iter().chain(known));
        // No output may replace a file that a case reads. These files are listed before the suite
        // is cut down to this machine's shard, since other shards may share the disk.
        options.reads = Reads::of(&suite);
        settings_files.iter().for_each(|file| options.reads.add(file));
        suite.keep_shard(self.part.shard()?);
        Ok(Prepared {
            suite,
            options,
            allow_empty: self.verdicts.allow_empty.or(defaults.allow_empty) == Some(true),
            paths: selection.paths,
            settings_files,
        })
    }

    /// Whether any flag is given that a run under `cargo test` cannot honour.
    pub fn asks_for_more_than_verdicts(&self) -> bool {
        let writes = self.trace.is_some() || self.coverage.is_some() || self.wrapper.is_some();
        writes || self.watch || self.verdicts.bless || !self.reports.named().is_empty()
    }

    fn options(&self, defaults: &Configuration) -> Result<Options, Vec<Diagnostic>> {
        let JudgingFlags { known, retries, repeat, fail_fast, deny_skips, .. } = &self.verdicts;
        let is_for_cpu = self.sanitize || self.warps.warp_size.is_some();
        let configured = defaults.backend.filter(|_| !is_for_cpu);
        let backend = self.backend.or(configured).unwrap_or(BackendChoice::Auto);
        let backend =
            backend.with_sanitizer(self.sanitize)?.with_warp_size(self.warps.warp_size)?;
        let artifacts = self.artifacts.as_ref().or(defaults.artifacts.as_ref());
        let case = CaseOptions {
            devices: self.devices.count.map(usize::from).or(defaults.devices),
            built: self.built.clone(),
            mode: self.mode,
            no_guards: self.no_guards,
            trace: self.trace.is_some(),
            coverage: self.coverage.is_some(),
            sanitize: self.sanitize,
            ..CaseOptions::of(Task::Run)
        };
        Ok(Options {
            case,
            backend,
            jobs: self.jobs.or(defaults.jobs),
            isolate: self.isolate.or(defaults.isolate) == Some(true),
            timeout: self.timeout.or(defaults.timeout),
            wrapper: self.wrapper.clone(),
            artifacts: artifacts.cloned().unwrap_or_else(|| DEFAULT_ARTIFACTS.into()),
            keeps_failures: artifacts.is_some(),
            bless: self.verdicts.bless,
            judging: Judging {
                known: Known::load(&[&defaults.known[..], known].concat())?,
                retries: retries.or(defaults.retries).unwrap_or(0),
                further_repeats: repeat.map_or(0, |count| count.get() - 1),
                deny_skips: deny_skips.or(defaults.deny_skips) == Some(true),
            },
            fail_fast: fail_fast.or(defaults.fail_fast) == Some(true),
            rerun_flags: self.rerun_flags(),
            ..Options::default()
        })
    }

    /// The flags that affect one case's result, and so belong in the command that reruns it.
    fn rerun_flags(&self) -> Vec<OsString> {
        fn valued(name: &str, value: Option<impl AsRef<OsStr>>) -> Option<OsString> {
            value.map(|value| [name.as_ref(), value.as_ref()].join(OsStr::new("=")))
        }
        let switch = |name: &str, is_on: bool| is_on.then(|| name.into());
        let known = self.verdicts.known.iter().map(|file| valued("--known", Some(file)));
        let others = [
            valued("--devices", self.devices.count.map(|count| count.to_string())),
            valued("--warp-size", self.warps.warp_size.map(|size| size.to_string())),
            valued("--mode", self.mode.map(Word::name)),
            valued("--timeout", self.timeout.map(|it| humantime::format_duration(it).to_string())),
            valued("--repeat", self.verdicts.repeat.map(|count| count.to_string())),
            valued("--built", self.built.as_ref()),
            valued("--wrapper", self.wrapper.as_ref().map(|wrapper| &wrapper.text)),
            valued("--coverage", self.coverage.as_ref().map(|_| "/dev/null")),
            switch("--isolate", self.isolate == Some(true)),
            switch("--sanitize", self.sanitize),
            switch("--no-guards", self.no_guards),
            switch("--deny-skips", self.verdicts.deny_skips == Some(true)),
        ];
        known.chain(others).flatten().collect()
    }
}

pub fn run(arguments: &RunArguments) -> Outcome {
    // Old reports are removed first, so that a later error cannot leave one looking current.
    let (mut reserved, named) = (ReservedPaths::default(), &Reads::default());
    arguments.cases.paths.iter().chain(&arguments.verdicts.known).for_each(|it| named.add(it));
    let mut outputs =
        Outputs::reserve(&mut reserved, arguments.reports.named(), Kind::RunReport, named);
    let journal = outputs.reserve_journal(&mut reserved, named);
    let journal = journal.and_then(|journal| journal.file().map(Path::to_owned));
    let mut reserve =
        |path: &Option<PathBuf>, kind, flag| reserved.reserve((path.as_ref()?, kind, flag), named);
    let mut lcov_file = reserve(&arguments.coverage, Kind::Lcov, "--coverage");
    let mut trace_file = reserve(&arguments.trace, Kind::Trace, "--trace");

    let Prepared { suite, mut options, allow_empty, .. } = match arguments.prepare() {
        Ok(prepared) => prepared,
        Err(errors) => return reserved.into_result().and(Err(errors)),
    };
    let destinations = outputs.destinations().chain(&mut lcov_file).chain(&mut trace_file);
    let confirmed = confirm_all(destinations, &options.reads);
    reserved.into_result().and(confirmed)?;
    let mut coverage = lcov_file.as_ref().map(|_| CoverageReport::default());
    let mut trace = trace_file.as_ref().map(|_| TraceReport::new());
    if options.wrapper.is_some() || options.keeps_failures {
        make_artifacts_folder(&options.artifacts)?;
    }
    let built = options.case.built.as_deref().map(BuiltFolder::open).transpose();
    built.map_err(|error| unusable_suite(&error))?;
    let mut annotations = Annotations::on_github();
    options.case.is_recorded = !outputs.is_empty();
    let mut recorder = (options.case.is_recorded || annotations.is_some()).then(|| {
        let pool = arguments.pool.clone().unwrap_or_default();
        let CaseOptions { no_guards, sanitize, .. } = options.case;
        let run = Run { pool, no_guards, sanitize, allow_empty, ..Run::default() };
        Recorder::new(run, journal.clone())
    });
    let mut terminal = Terminal::new(&options.case);
    let mut reporters: Vec<&mut dyn Reporter> = vec![&mut terminal];
    reporters.extend(recorder.as_mut().map(|recorder| recorder as &mut dyn Reporter));
    reporters.extend(coverage.as_mut().map(|coverage| coverage as &mut dyn Reporter));
    reporters.extend(trace.as_mut().map(|trace| trace as &mut dyn Reporter));
    let summary = run_suite(&suite, &options, &mut reporters)?;

    let mut errors = Vec::new();
    if let Some(Recorder { report, .. }) = &recorder {
        annotations.iter_mut().for_each(|annotations| annotations.add(report));
        errors = outputs.save(report, &options.reads);
        if let Some(journal) = journal.filter(|_| errors.is_empty()) {
            _ = std::fs::remove_file(journal);
        }
    }
    if let Some((mut file, coverage)) = lcov_file.zip(coverage) {
        errors.extend(file.save(&options.reads, |out| coverage.write(out)).err());
    }
    if let Some((mut file, trace)) = trace_file.zip(trace) {
        errors.extend(file.save(&options.reads, |out| trace.write(out)).err());
    }
    let is_one_of_several_shards =
        suite.shard.is_some_and(|shard| shard.count > 1) && suite.size > 0;
    let exit = summary.exit(allow_empty || is_one_of_several_shards);
    if errors.is_empty() { Ok(exit) } else { Err(errors) }
}

fn make_artifacts_folder(folder: &Path) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(folder).map_err(|error| {
        let message = format!("cannot make {}: {error}", folder.display());
        Diagnostic::error(Code::CommandArtifacts, message)
            .help("give `--artifacts` a folder that can be written")
    })
}
