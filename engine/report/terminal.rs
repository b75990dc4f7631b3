//! Prints the progress and the results of `run`, `check` and `build` as cases finish.

use std::collections::HashSet;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::devices::describe_machine;
use super::render::{one_line, with_source};
use super::sources::Sources;
use super::{Reporter, Summary, print, print_diagnostic};
use crate::diagnostic::{Code, Family, Status, counted};
use crate::protocol::{CaseOptions, Task};
use crate::scenario::Machine;
use crate::suite::Suite;
use crate::supervisor::{CaseResult, Event};

/// The most failures that are named again at the end.
const MAX_LISTED_FAILURES: usize = 20;

pub struct Terminal {
    task: Task,
    no_guards: bool,
    machine: Option<Machine>,
    /// The progress bar, which draws nothing unless stderr is a terminal.
    bar: ProgressBar,
    summary: Summary,
    failures: Vec<String>,
    recorded: usize,
    cancellations: HashSet<String>,
}

impl Reporter for Terminal {
    fn observe(&mut self, event: &Event) {
        self.summary.observe(event);
        match *event {
            Event::Started { machine, suite } => self.start(machine, suite),
            Event::Problem(problem) => self.bar.suspend(|| print_diagnostic(problem)),
            Event::CaseFinished(case) => {
                let text = self.describe(case);
                self.bar.suspend(|| print(&text));
                self.bar.inc(1);
            }
            Event::Finished { elapsed } => {
                self.bar.finish_and_clear();
                print(&self.conclusion(elapsed));
            }
        }
    }
}

impl Terminal {
    pub fn new(options: &CaseOptions) -> Self {
        let CaseOptions { task, no_guards, .. } = *options;
        let bar = ProgressBar::hidden();
        let (machine, summary, failures, recorded, cancellations) = Default::default();
        Self { task, no_guards, machine, bar, summary, failures, recorded, cancellations }
    }

    fn start(&mut self, machine: Option<&Machine>, suite: &Suite) {
        self.machine = machine.cloned();
        let Some(machine) = machine else { return };
        let (cases, machine) = (suite.entries.len(), describe_machine(machine));
        let part =
            suite.shard.map(|shard| format!(" (shard {shard} of {})", counted(suite.size, "case")));
        let count = counted(cases, "case") + &part.unwrap_or_default();
        print(&match self.task {
            Task::Run => format!("Running {count} on {machine}\n"),
            Task::Build => format!("Building {count}\n"),
            _ => format!("Checking {count} on {machine}\n"),
        });
        if self.no_guards {
            print("With no guards or poison, overruns and unwritten elements go unseen.\n");
        }
        let style = ProgressStyle::with_template("{elapsed:>9} [{bar:32}] {pos}/{len}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        self.bar = ProgressBar::new(cases as u64).with_style(style);
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(250));
        }
    }

    /// The word for one case, the word for a count of them, and their colour.
    fn words(&self, status: Status) -> (&'static str, &'static str, Style) {
        let (one, many, colour) = match (status, self.task) {
            (Status::Pass, Task::Run) => ("PASS", "passed", AnsiColor::Green),
            (Status::Pass, Task::Build) => ("BUILT", "built", AnsiColor::Green),
            (Status::Pass, _) => ("VALID", "valid", AnsiColor::Green),
            (Status::Skip, Task::Run | Task::Build) => ("SKIP", "skipped", AnsiColor::Yellow),
            (Status::Skip, _) => ("UNCHECKED", "unchecked", AnsiColor::Yellow),
            (Status::Cancelled, _) => ("CANCELLED", "cancelled", AnsiColor::Yellow),
            (Status::Flaky, _) => ("FLAKY", "flaky", AnsiColor::Yellow),
            (Status::Xfail, _) => ("XFAIL", "failed as known", AnsiColor::Yellow),
            (Status::Xpass, _) => ("XPASS", "passed unexpectedly", AnsiColor::Red),
            (Status::Fail, _) => ("FAIL", "failed", AnsiColor::Red),
            (Status::Timeout, _) => ("TIMEOUT", "timed out", AnsiColor::Red),
            (Status::Crash, _) => ("CRASH", "crashed", AnsiColor::Red),
            (Status::Invalid, _) => ("INVALID", "invalid", AnsiColor::Red),
        };
        (one, many, colour.on_default().bold())
    }

    fn describe(&mut self, case: &CaseResult) -> String {
        let status = case.status();
        if status == Status::Cancelled {
            return self.describe_cancellation(case);
        }
        let ((word, _, style), seconds) = (self.words(status), case.elapsed.as_secs_f64());
        let mut text =
            format!("{style}{word:>9}{style:#} [{seconds:7.3}s] {}", one_line(&case.info.id));
        if case.fails_run() {
            self.failures.push(text.clone());
            let description = case.info.description.iter();
            text.extend(description.map(|about| format!(" ({})", one_line(about.trim()))));
        }
        if self.machine.as_ref().is_some_and(|machine| case.shares_a_gpu(machine)) {
            text += " (its devices share a GPU)";
        }
        text += "\n";
        if let Some(folder) = &case.artifacts {
            text += &format!("{:21}files in {}\n", "", one_line(&folder.to_string_lossy()));
        }
        for finding in &case.diagnostics {
            let is_brief = finding.code.family() == Family::Skip && !finding.is_error()
                || finding.is(Code::KnownXfail)
                || finding.is(Code::RunRecorded);
            self.recorded += usize::from(finding.is(Code::RunRecorded));
            text += &match is_brief {
                true => format!("{:21}{}\n", "", one_line(&finding.message)),
                false if status == Status::Xfail => continue,
                false => format!("\n{}\n", with_source(finding, Sources(&case.info.files))),
            };
        }
        text.extend(case.rerun.iter().map(|command| format!("  rerun: {command}\n\n")));
        text
    }

    /// The reasons for cancelling `case` that no earlier case gave, since many cases share one.
    fn describe_cancellation(&mut self, case: &CaseResult) -> String {
        // With no usable backend, the reason is printed as an `Event::Problem`, so leave it out.
        let reasons = case.diagnostics.iter().filter(|d| d.is_error() && self.machine.is_some());
        let new = reasons.filter(|reason| self.cancellations.insert(reason.message.clone()));
        new.map(|reason| format!("\n{}", with_source(reason, Sources(&case.info.files)))).collect()
    }

    fn conclusion(&self, elapsed: Duration) -> String {
        let counts = self.summary.counts.iter().map(|(&status, count)| {
            let (_, word, style) = self.words(status);
            format!("{style}{count} {word}{style:#}")
        });
        let counts: Vec<String> = counts.collect();
        if counts.is_empty() {
            return "No case was chosen.\n".to_owned();
        }
        let machine = self.machine.as_ref().filter(|_| self.task != Task::Build);
        let backend = machine.map(|machine| format!(" on {}", machine.runtime.backend));
        let (backend, seconds) = (backend.unwrap_or_default(), elapsed.as_secs_f64());
        let mut text = format!("\n{}{backend}, in {seconds:.2}s\n", counts.join(", "));
        if self.summary.counts.values().sum::<usize>() > 1 {
            let listed = self.failures.iter().take(MAX_LISTED_FAILURES);
            text.extend(listed.map(|line| format!("{line}\n")));
        }
        if self.recorded > 0 {
            text += &format!("Recorded {}.\n", counted(self.recorded, "snapshot"));
        }
        if self.task == Task::Check {
            text += "Not checked: the values of `init` and of expectations, and other backends.\n";
        }
        text
    }
}
