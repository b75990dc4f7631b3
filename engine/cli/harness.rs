//! Runs specs under `cargo test`, as the tests of a target with `harness = false`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::arguments::first_line;
use super::run::{Prepared, RunArguments};
use super::{Outcome, exit_code, system_error};
use crate::diagnostic::{Code, Diagnostic, Exit, Status};
use crate::os::lock;
use crate::report::one_line;
use crate::report::record::{Case, Run};
use crate::suite::Suite;
use crate::supervisor::{self, Event, Interrupt, Options, WORKER_NAME, WorkerPool};

const FLAGS: &str = "HIPSCEN_FLAGS";

#[derive(Parser)]
#[command(name = FLAGS, no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    run: RunArguments,
}

/// Runs each case of the specs at `paths` as one test, for `cargo test` and cargo-nextest.
///
/// Make it the whole `main` of a test target with `harness = false`: hipscen starts that same
/// executable again as its workers.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     hipscen::test_main(["specs"])
/// }
/// ```
///
/// A path is a spec, a folder or a glob, from the package's root. The environment variable
/// `HIPSCEN_FLAGS` may hold flags of `hipscen run`, such as `--backend gpu --deny-skips`.
#[allow(clippy::needless_doctest_main, reason = "`main` is what the example shows")]
pub fn test_main(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    if std::env::args_os().next().is_some_and(|name| name == WORKER_NAME) {
        return super::main();
    }
    let mut arguments = Arguments::from_args();
    // Tests run one at a time, since a case may need a GPU to itself.
    arguments.test_threads = Some(1);
    let paths = paths.into_iter().map(|path| path.as_ref().into());
    exit_code(run_tests(&arguments, paths))
}

fn run_tests(tests: &Arguments, paths: impl Iterator<Item = OsString>) -> Outcome {
    let Prepared { suite, options, allow_empty, .. } = arguments(paths)?.prepare()?;
    if suite.problems.iter().any(Diagnostic::is_error) {
        return Err(suite.problems);
    }
    if suite.size == 0 && !allow_empty {
        let error = Diagnostic::error(Code::CommandNoCase, "no case was chosen")
            .help("paths start at the package's root");
        return Err([suite.problems, error.into()].concat());
    }
    let interrupt = Interrupt::on_signals().map_err(|error| system_error(&error))?;
    let (workers, statuses) = Default::default();
    let runner = Arc::new(Runner { options, interrupt, workers, statuses });
    // nextest can show a skip only for a test that `--list --ignored` has named, and it runs such a
    // test with `--ignored --exact`. So with those flags, cases that will skip are marked ignored.
    let asks_for_skips = tests.ignored && (tests.list || tests.exact);
    let trials = suite.entries.into_iter().map(|entry| {
        let (name, own_runner) = (one_line(entry.id()), Arc::clone(&runner));
        let alone = Arc::new(Suite { settings: suite.settings.clone(), ..Suite::of(vec![entry]) });
        let own_suite = Arc::clone(&alone);
        let trial =
            Trial::ignorable_test(name, move || own_runner.run(&own_suite)).with_ignored_flag(true);
        let is_skip = asks_for_skips && !tests.is_filtered_out(&trial) && runner.will_skip(&alone);
        trial.with_ignored_flag(is_skip)
    });
    if libtest_mimic::run(tests, trials.collect()).has_failed() {
        return Ok(Exit::Failed);
    }
    let statuses = lock(&runner.statuses);
    if !allow_empty && !statuses.is_empty() && statuses.iter().all(|it| *it == Status::Skip) {
        let note = Diagnostic::note(Code::CommandNoCase, "nothing ran: every case was skipped");
        return Err(note.help(format!("if that will do, put `--allow-empty` in {FLAGS}")).into());
    }
    Ok(Exit::Success)
}

fn arguments(paths: impl Iterator<Item = OsString>) -> Result<RunArguments, Diagnostic> {
    let refuse = |why: &str| {
        Diagnostic::error(Code::CommandFlags, format!("cannot use {FLAGS}: {why}"))
            .help("give it flags of `hipscen run` that choose, run or judge cases")
    };
    let flags = std::env::var_os(FLAGS).unwrap_or_default();
    let flags = flags.to_str().and_then(shlex::split).ok_or_else(|| refuse("check its quotes"))?;
    let all = flags.into_iter().map(OsString::from).chain(["--".into()]).chain(paths);
    let Flags { run } = Flags::try_parse_from(all).map_err(|error| refuse(&first_line(&error)))?;
    match run.asks_for_more_than_verdicts() {
        true => Err(refuse("a test cannot watch, bless, use a wrapper or write a report")),
        false => Ok(run),
    }
}

struct Runner {
    options: Options,
    interrupt: Interrupt,
    workers: Mutex<WorkerPool>,
    /// The status of each case that has run.
    statuses: Mutex<Vec<Status>>,
}

impl Runner {
    /// Whether planning the suite's one case shows that it is skipped here.
    fn will_skip(&self, suite: &Suite) -> bool {
        let options = Options { judging: self.options.judging.clone(), ..self.options.for_check() };
        let mut is_skip = false;
        supervisor::run(suite, &options, &self.interrupt, &mut lock(&self.workers), &mut |event| {
            if let Event::CaseFinished(result) = event {
                // Planning skips a case whose `exec` steps make its files, but a run would not.
                let needs_setup = result.diagnostics.iter().any(|it| it.is(Code::SkipOpening));
                is_skip = result.status() == Status::Skip && !result.fails_run() && !needs_setup;
            }
        });
        is_skip
    }

    fn run(&self, suite: &Suite) -> Result<Completion, Failed> {
        let (mut verdict, mut problem) = (Err("it did not finish".into()), None);
        let (options, workers) = (&self.options, &mut lock(&self.workers));
        supervisor::run(suite, options, &self.interrupt, workers, &mut |event| match event {
            Event::CaseFinished(result) => {
                lock(&self.statuses).push(result.status());
                verdict = completion(&Case::new(result, &Run::default(), None));
            }
            Event::Problem(it) if it.is_error() => problem = Some(it.message.clone()),
            _ => {}
        });
        verdict.and_then(|completion| problem.map_or(Ok(completion), |it| Err(it.into())))
    }
}

fn completion(case: &Case) -> Result<Completion, Failed> {
    match case.status {
        _ if case.fails_run() => Err(case.full_text().into()),
        Status::Skip => Ok(Completion::ignored_with(case.reason().map_or("", |it| it.headline()))),
        Status::Xfail => Ok(Completion::ignored_with("a known failure")),
        _ => Ok(Completion::Completed),
    }
}
