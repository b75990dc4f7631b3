//! Arguments to calls, and nothing else.

mod arguments;

use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command, RunArguments};
use crate::diagnostic::Diagnostic;
use crate::report::{self, Exit, JsonReport, PlanPrinter, Reporter, Summary, Terminal};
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
        Command::Run(arguments) => run_suite(arguments),
        Command::Check { cases, target } => drive(
            &cases.into(),
            &target.options(Task::Check),
            &mut [&mut Terminal::new(Task::Check)],
        ),
        Command::Plan { cases, target, format } => {
            drive(&cases.into(), &target.options(Task::Plan), &mut [&mut PlanPrinter(format)])
        }
        Command::List { cases } => Ok(list(&cases.into())),
        Command::Devices { backend } => Ok(devices(backend)),
        Command::Schema => {
            report::print(crate::spec::SCHEMA);
            Ok(Exit::Success)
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
    let RunArguments { cases, backend, devices, jobs, isolate, timeout, json } = arguments;
    let devices = devices.count.map(usize::from);
    let options = Options { task: Task::Run, backend, devices, jobs, isolate, timeout };
    let mut terminal = Terminal::new(Task::Run);
    let mut json = json.as_deref().map(JsonReport::create).transpose()?;
    let mut reporters: Vec<&mut dyn Reporter> = vec![&mut terminal];
    reporters.extend(json.as_mut().map(|json| json as &mut dyn Reporter));
    let exit = drive(&cases.into(), &options, &mut reporters)?;
    json.map_or(Ok(()), |json| json.save()).map(|()| exit)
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
        (true, true) => Exit::NothingRan,
        (true, false) => Exit::Success,
    }
}

fn devices(choice: BackendChoice) -> Exit {
    let backends = run::survey(choice);
    report::print(&report::describe_backends(&backends, &[], false));
    if backends.iter().any(|(_, found)| found.is_ok()) {
        Exit::Success
    } else {
        Exit::BackendUnusable
    }
}
