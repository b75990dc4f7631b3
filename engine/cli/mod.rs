//! Arguments to calls, and nothing else.

mod arguments;

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, BuildArguments, Command, RunArguments};
use crate::diagnostic::Diagnostic;
use crate::kernel::binary::{Binary, MAX_FILE_BYTES};
use crate::kernel::{Built, BuiltError};
use crate::report::{
    self, Claims, CoverageReport, Exit, JsonReport, PlanPrinter, Reporter, Summary, Terminal,
    TraceReport,
};
use crate::run::{self, BackendChoice, Entry, Interrupt, Options, Selection, Suite, Task};

/// Runs the `hipscen` command with this process's arguments, and gives its exit code.
///
/// It starts workers by running the current executable again, so a program that calls it must do
/// so first thing in `main`.
pub fn main() -> ExitCode {
    let exit = dispatch(Arguments::parse().command).unwrap_or_else(|problem| {
        report::complain(&problem);
        Exit::Invalid
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command) -> Result<Exit, Diagnostic> {
    match command {
        Command::Run(arguments) => run_suite(*arguments),
        Command::Check { cases, target } => drive(
            &cases.into(),
            &target.options(Task::Check)?,
            &mut [&mut Terminal::new(Task::Check)],
        ),
        Command::Plan { cases, target, format } => {
            drive(&cases.into(), &target.options(Task::Plan)?, &mut [&mut PlanPrinter(format)])
        }
        Command::List { cases } => Ok(list(&cases.into())),
        Command::Build(arguments) => build(arguments),
        Command::Inspect { file, target, json } => inspect(&file, target.as_deref(), json),
        Command::Devices { only, backend, json } => devices(backend, &only, json),
        Command::Schema => {
            report::print(crate::spec::SCHEMA);
            Ok(Exit::Success)
        }
        Command::WrappedWorker { backend, meeting_place } => {
            run::serve_wrapped(backend, &meeting_place)
                .map(|()| Exit::Success)
                .map_err(|error| system(&error))
        }
        Command::Worker { backend, board } => {
            run::serve(backend, board).map(|()| Exit::Success).map_err(|error| system(&error))
        }
    }
}

fn system(error: &std::io::Error) -> Diagnostic {
    Diagnostic::error("run::system", error.to_string())
}

fn run_suite(arguments: RunArguments) -> Result<Exit, Diagnostic> {
    let RunArguments { cases, backend, devices, jobs, isolate, timeout, json, built, .. } =
        arguments;
    let devices = devices.count.map(usize::from);
    let backend = backend.with_sanitizer(arguments.sanitize)?;
    let options = Options {
        devices,
        jobs,
        isolate,
        timeout,
        built,
        mode: arguments.mode,
        guards: !arguments.no_guards,
        trace: arguments.trace.is_some(),
        coverage: arguments.coverage.is_some(),
        sanitize: arguments.sanitize,
        wrapper: arguments.wrapper,
        artifacts: arguments.artifacts,
        ..Options::new(Task::Run, backend.with_warp_size(arguments.warps.warp_size)?)
    };
    let mut terminal = Terminal::new(Task::Run);
    terminal.has_guards = options.guards;
    let mut claims = Claims::default();
    let mut json = claims.claim(json, "--json")?.map(JsonReport::new);
    let mut coverage = claims.claim(arguments.coverage, "--coverage")?.map(CoverageReport::new);
    let mut trace = claims.claim(arguments.trace, "--trace")?.map(TraceReport::new);
    if options.wrapper.is_some() {
        make_artifacts_folder(&options.artifacts)?;
    }
    options
        .built
        .as_deref()
        .map(Built::open)
        .transpose()
        .map_err(|error| unusable_suite(&error))?;
    let mut reporters: Vec<&mut dyn Reporter> = vec![&mut terminal];
    reporters.extend(json.as_mut().map(|json| json as &mut dyn Reporter));
    reporters.extend(coverage.as_mut().map(|coverage| coverage as &mut dyn Reporter));
    reporters.extend(trace.as_mut().map(|trace| trace as &mut dyn Reporter));
    let exit = drive(&cases.into(), &options, &mut reporters)?;
    let covered = coverage.map_or(Ok(()), |coverage| coverage.save());
    let traced = trace.map_or(Ok(()), |trace| trace.save());
    json.map_or(Ok(()), |json| json.save()).and(covered).and(traced).map(|()| exit)
}

fn make_artifacts_folder(folder: &Path) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(folder).map_err(|error| {
        Diagnostic::error(
            "command::artifacts",
            format!("cannot make {}: {error}", folder.display()),
        )
        .help("give `--artifacts` a folder that can be written")
    })
}

fn build(arguments: BuildArguments) -> Result<Exit, Diagnostic> {
    let BuildArguments { cases, targets, out, devices, warps, coverage, jobs, timeout } = arguments;
    let targets = warps.apply(targets)?;
    Built::create(&out).map_err(|error| unusable_suite(&error))?;
    let (task, backend, devices) = (Task::Build, BackendChoice::Cpu, devices.map(usize::from));
    let options = Options {
        devices,
        jobs,
        timeout,
        built: Some(out),
        targets,
        coverage,
        ..Options::new(task, backend)
    };
    drive(&cases.into(), &options, &mut [&mut Terminal::new(task)])
}

fn unusable_suite(error: &BuiltError) -> Diagnostic {
    Diagnostic::error("command::built", error.to_string()).help(error.help())
}

fn inspect(file: &Path, target: Option<&str>, json: bool) -> Result<Exit, Diagnostic> {
    let unreadable = |why: &dyn Display| {
        Diagnostic::error("command::binary", format!("cannot inspect {}: {why}", file.display()))
            .help("name a code object, bundle, cubin, PTX or fatbin, or a program that holds one")
    };
    if file.metadata().is_ok_and(|about| about.len() > MAX_FILE_BYTES as u64) {
        return Err(unreadable(&format!("it is over {} MiB", MAX_FILE_BYTES >> 20)));
    }
    // A pipe has no size. One byte past the limit is enough for the reader to refuse it.
    let mut bytes = Vec::new();
    (File::open(file)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)))
    .map_err(|error| unreadable(&error))?;
    let binary = Binary::read(&bytes).map_err(|error| unreadable(&error))?;
    report::print(&report::inspect::describe(file, &binary, target, json));
    Ok(Exit::Success)
}

fn drive(
    selection: &Selection,
    options: &Options,
    reporters: &mut [&mut dyn Reporter],
) -> Result<Exit, Diagnostic> {
    let suite = Suite::gather(selection);
    let interrupt = Interrupt::on_signals().map_err(|error| system(&error))?;
    let mut summary = Summary::default();
    run::run(&suite, options, &interrupt, &mut |event| {
        summary.observe(&event);
        reporters.iter_mut().for_each(|reporter| reporter.observe(&event));
    });
    Ok(summary.exit(options.task))
}

fn list(selection: &Selection) -> Exit {
    let Suite { entries, mut problems } = Suite::gather(selection);
    let mut ids = String::new();
    for entry in entries {
        match entry {
            Entry::Case(case, _) => ids += &format!("{}\n", report::one_line(&case.id)),
            Entry::Invalid { diagnostics, .. } => problems.extend(diagnostics),
        }
    }
    report::print(&ids);
    problems.iter().for_each(report::complain);
    match (problems.is_empty(), ids.is_empty()) {
        (false, _) => Exit::Invalid,
        (true, true) => {
            report::complain(&Diagnostic::note("command::no_case", "no case was chosen"));
            Exit::NothingRan
        }
        (true, false) => Exit::Success,
    }
}

fn devices(choice: BackendChoice, only: &[usize], json: bool) -> Result<Exit, Diagnostic> {
    let backends = run::survey(choice, only);
    report::print(&report::describe_backends(&backends, only, json));
    let counts = backends.iter().filter_map(|(_, found)| Some(found.as_ref().ok()?.devices.len()));
    let Some(most) = counts.max() else { return Ok(Exit::BackendUnusable) };
    match only.iter().find(|&&index| index >= most) {
        Some(index) => {
            Err(Diagnostic::error("command::device", format!("there is no device {index}"))
                .help("devices count from 0; leave out the index to see them all"))
        }
        None => Ok(Exit::Success),
    }
}
