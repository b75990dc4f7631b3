//! Specs as the tests of a `harness = false` target.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use clap::Parser;
use libtest_mimic::{Completion, Failed, Trial};

use super::run::{Prepared, RunArguments};
use super::{conclude, system};
use crate::diagnostic::Diagnostic;
use crate::report::record::{Case, Run};
use crate::report::{Exit, one_line};
use crate::run::{self, Crew, Event, Interrupt, Options, Status, Suite, WORKER_NAME};
use crate::sync::lock;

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
    let mut arguments = libtest_mimic::Arguments::from_args();
    // A case may need a GPU to itself.
    arguments.test_threads = Some(1);
    let paths = paths.into_iter().map(|path| path.as_ref().into());
    conclude(trials(paths).map(|trials| {
        if libtest_mimic::run(&arguments, trials).has_failed() {
            Exit::Failed
        } else {
            Exit::Success
        }
    }))
}

fn arguments(paths: impl Iterator<Item = OsString>) -> Result<RunArguments, Diagnostic> {
    let refuse = |why: &str| {
        Diagnostic::error("command::flags", format!("cannot use {FLAGS}: {why}"))
            .help("give it flags of `hipscen run` that choose, run or judge cases")
    };
    let flags = std::env::var_os(FLAGS).unwrap_or_default();
    let flags = flags.to_str().and_then(shlex::split).ok_or_else(|| refuse("check its quotes"))?;
    let all = flags.into_iter().map(OsString::from).chain(["--".into()]).chain(paths);
    let Flags { run } = Flags::try_parse_from(all)
        .map_err(|error| refuse(error.to_string().lines().next().unwrap_or_default()))?;
    match run.is_only_for_the_command() {
        true => Err(refuse("a test cannot watch, bless, use a wrapper or write a report")),
        false => Ok(run),
    }
}

fn trials(paths: impl Iterator<Item = OsString>) -> Result<Vec<Trial>, Vec<Diagnostic>> {
    let Prepared { suite, options, allow_empty, .. } = arguments(paths)?.prepare()?;
    if suite.problems.iter().any(Diagnostic::is_error) {
        return Err(suite.problems);
    }
    if suite.size == 0 && !allow_empty {
        let error = Diagnostic::error("command::no_case", "no case was chosen");
        return Err(error.help("paths start at the package's root").into());
    }
    let interrupt = Interrupt::on_signals().map_err(|error| system(&error))?;
    let runner = Arc::new(Runner { options, interrupt, crew: Mutex::default() });
    let trials = suite.entries.into_iter().map(|entry| {
        let (name, runner) = (one_line(entry.id()), Arc::clone(&runner));
        let alone = Suite { settings: suite.settings.clone(), ..Suite::of(vec![entry]) };
        Trial::ignorable_test(name, move || runner.run(&alone))
    });
    Ok(trials.collect())
}

struct Runner {
    options: Options,
    interrupt: Interrupt,
    crew: Mutex<Crew>,
}

impl Runner {
    fn run(&self, suite: &Suite) -> Result<Completion, Failed> {
        let (mut verdict, mut problem) = (Err("it did not finish".into()), None);
        run::run(suite, &self.options, &self.interrupt, &mut lock(&self.crew), &mut |event| {
            match event {
                Event::CaseFinished(result) => {
                    verdict = completion(&Case::new(result, &Run::default(), None));
                }
                Event::Problem(it) if it.is_error() => problem = Some(it.message.clone()),
                _ => {}
            }
        });
        verdict.and_then(|completion| problem.map_or(Ok(completion), |it| Err(it.into())))
    }
}

fn completion(case: &Case) -> Result<Completion, Failed> {
    match case.status {
        _ if case.is_red() => Err(case.account().into()),
        Status::Skip => Ok(Completion::ignored_with(case.reason().map_or("", |it| it.headline()))),
        Status::Xfail => Ok(Completion::ignored_with("a known failure")),
        _ => Ok(Completion::Completed),
    }
}
