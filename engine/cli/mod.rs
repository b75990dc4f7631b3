//! Parses the command line and calls the rest of the engine. The short commands are in this file.

mod arguments;
mod configuration;
mod editors;
mod export;
mod fleet;
mod harness;
mod new;
mod report;
mod run;
mod watch;
mod worker;

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, BuildArguments, Cases, Command, FleetCommand};
pub use self::harness::test_main;
use crate::binary::{Binary, MAX_FILE_BYTES};
use crate::diagnostic::{Code, Diagnostic, Exit};
use crate::module::built::{BuiltError, BuiltFolder};
use crate::protocol::{CaseOptions, Task};
use crate::report::{
    PlanFormat, PlanPrinter, Reporter, Summary, Terminal, describe_backends, one_line, print,
    print_diagnostic, printing_failure,
};
use crate::suite::{Entry, Shard, Suite};
use crate::supervisor::{Interrupt, Options, WorkerPool, survey};
use crate::target::{BackendChoice, Target};

/// An exit code, or why the command could not be carried out.
type Outcome = Result<Exit, Vec<Diagnostic>>;

/// Runs the `hipscen` command with this process's arguments, and gives its exit code.
///
/// It starts workers, the child processes that run cases, by running the current executable again.
/// So a program must call this function first thing in its `main`.
pub fn main() -> ExitCode {
    exit_code(match Arguments::try_parse() {
        Ok(arguments) => dispatch(arguments.command),
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            print(&help.render().ansi().to_string());
            Ok(Exit::Success)
        }
    })
}

/// Prints any errors, including a failure to write to stdout, and gives the gravest exit code.
fn exit_code(outcome: Outcome) -> ExitCode {
    let exit_for = |problems: Vec<Diagnostic>| {
        let mut summary = Summary::default();
        for problem in &problems {
            print_diagnostic(problem);
            summary.add_problem(Some(problem.code.family()), problem.severity);
        }
        summary.exit(false)
    };
    let exit = outcome.unwrap_or_else(exit_for);
    let unprinted = printing_failure().map_or(Exit::Success, |error| exit_for(vec![error]));
    ExitCode::from(std::cmp::max_by_key(exit, unprinted, |exit| exit.gravity()) as u8)
}

fn dispatch(command: Command) -> Outcome {
    match command {
        Command::Run(arguments) if arguments.watch => watch::watch(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Check { cases, planning } => {
            check_or_build(&cases, &planning.options(Task::Check)?)
        }
        Command::Plan { cases, planning, format } => {
            plan(&cases, &planning.options(Task::Plan)?, format)
        }
        Command::Export(arguments) => export::export(&arguments),
        Command::List { cases, part } => list(&cases, part.shard()?),
        Command::Build(arguments) => build(arguments),
        Command::Inspect { file, target, json } => Ok(inspect(&file, target.as_ref(), json)?),
        Command::Devices { only, backend, json } => Ok(devices(backend, &only, json)?),
        Command::Report(arguments) => report::report(&arguments),
        Command::Fleet(FleetCommand::Run(arguments)) => fleet::run(&arguments),
        Command::New(arguments) => new::new(&arguments),
        Command::Schema { of } => printed(&of.text()),
        Command::Completions { shell } => printed(&editors::completions(shell)),
        Command::Man { folder } => editors::write_man_pages(&folder).map(|()| Exit::Success),
        Command::Worker(command) => worker::start(command),
    }
}

fn printed(text: &str) -> Outcome {
    print(text);
    Ok(Exit::Success)
}

fn system_error(error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(Code::RunSystem, error.to_string())
}

fn build(arguments: BuildArguments) -> Outcome {
    let BuildArguments { cases, targets, out, devices, warps, coverage, jobs, timeout } = arguments;
    let targets = warps.apply(targets)?;
    BuiltFolder::create(&out).map_err(|error| unusable_suite(&error))?;
    let (task, devices, built) = (Task::Build, devices.map(usize::from), Some(out));
    let case = CaseOptions { devices, built, targets, coverage, ..CaseOptions::of(task) };
    let options =
        Options { case, backend: BackendChoice::CPU, jobs, timeout, ..Options::default() };
    check_or_build(&cases, &options)
}

fn unusable_suite(error: &BuiltError) -> Diagnostic {
    Diagnostic::error(Code::CommandBuilt, error.to_string()).help(error.help())
}

fn inspect(file: &Path, target: Option<&Target>, json: bool) -> Result<Exit, Diagnostic> {
    let unreadable = |why: &dyn Display| {
        Diagnostic::error(Code::CommandBinary, format!("cannot inspect {}: {why}", file.display()))
            .help("name a code object, bundle, cubin, PTX or fatbin, or a program that holds one")
    };
    let bytes =
        crate::os::input::read(file, MAX_FILE_BYTES as u64).map_err(|error| unreadable(&error))?;
    let binary = Binary::read(&bytes).map_err(|error| unreadable(&error))?;
    print(&crate::report::inspect::describe(file, &binary, target, json));
    Ok(Exit::Success)
}

fn plan(cases: &Cases, options: &Options, format: PlanFormat) -> Outcome {
    let suite = Suite::gather(&cases.select()?.0);
    if format.holds_one_case() {
        require_one_case(&suite, "a picture")?;
    }
    Ok(run_suite(&suite, options, &mut [&mut PlanPrinter::new(format)])?.exit(false))
}

/// Refuses a suite of several cases, for an output (`what`) that can hold only one.
fn require_one_case(suite: &Suite, what: &str) -> Result<(), Diagnostic> {
    const SHOWN: usize = 10;
    let count = suite.entries.len();
    if count <= 1 {
        return Ok(());
    }
    let ids = suite.entries.iter().take(SHOWN).map(|entry| format!("\n  {}", one_line(entry.id())));
    let more =
        if count > SHOWN { format!("\n  and {} more", count - SHOWN) } else { String::new() };
    let message =
        format!("{what} holds one case, and {count} were chosen:{}{more}", String::from_iter(ids));
    Err(Diagnostic::error(Code::CommandCases, message)
        .help("choose one with `--filter` or `--set`"))
}

fn check_or_build(cases: &Cases, options: &Options) -> Outcome {
    let suite = Suite::gather(&cases.select()?.0);
    // A case that is skipped for its hardware has still been parsed, so `check` succeeds.
    let skips_will_do = options.case.task == Task::Check && suite.size > 0;
    Ok(run_suite(&suite, options, &mut [&mut Terminal::new(&options.case)])?.exit(skips_will_do))
}

fn run_suite(
    suite: &Suite,
    options: &Options,
    reporters: &mut [&mut dyn Reporter],
) -> Result<Summary, Diagnostic> {
    let interrupt = Interrupt::on_signals().map_err(|error| system_error(&error))?;
    let mut summary = Summary::default();
    crate::supervisor::run(suite, options, &interrupt, &mut WorkerPool::default(), &mut |event| {
        summary.observe(&event);
        reporters.iter_mut().for_each(|reporter| reporter.observe(&event));
    });
    Ok(summary)
}

fn list(cases: &Cases, shard: Option<Shard>) -> Outcome {
    let mut suite = Suite::gather(&cases.select()?.0);
    suite.keep_shard(shard);
    let (mut ids, mut problems) = (String::new(), suite.problems);
    for entry in suite.entries {
        match entry {
            Entry::Case(case, _) => ids += &format!("{}\n", one_line(&case.id)),
            Entry::Invalid { diagnostics, .. } => problems.extend(diagnostics),
        }
    }
    print(&ids);
    match (problems.is_empty(), suite.size) {
        (false, _) => Err(problems),
        (true, 0) => {
            print_diagnostic(&Diagnostic::note(Code::CommandNoCase, "no case was chosen"));
            Ok(Exit::NothingRan)
        }
        (true, _) => Ok(Exit::Success),
    }
}

fn devices(choice: BackendChoice, only: &[usize], json: bool) -> Result<Exit, Diagnostic> {
    let backends = survey(choice, only);
    print(&describe_backends(&backends, only, json));
    let counts = backends.iter().filter_map(|(_, found)| Some(found.as_ref().ok()?.devices.len()));
    let Some(most) = counts.max() else { return Ok(Exit::BackendUnusable) };
    match only.iter().find(|&&index| index >= most) {
        Some(index) => {
            Err(Diagnostic::error(Code::CommandDevice, format!("there is no device {index}"))
                .help("devices count from 0; leave out the index to see them all"))
        }
        None => Ok(Exit::Success),
    }
}
