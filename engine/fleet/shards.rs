//! Gathers the results of one shard (a Slurm task's share of the cases) over all its submissions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::PoolPlan;
use crate::diagnostic::{Code, Diagnostic, Status};
use crate::report;
use crate::report::record::{Case, Finding, Report, Run};
use crate::suite::Shard;
use crate::supervisor::tail;

pub struct ShardResults {
    /// Has every case of the shard. A case with no verdict yet is listed as cancelled.
    pub report: Report,
    /// How often the shard has been submitted.
    pub submissions: usize,
    label: String,
}

pub fn report_of(folder: &Path, shard: usize) -> PathBuf {
    folder.join(format!("{shard}.json"))
}

fn is_unfinished(case: &Case) -> bool {
    case.status == Status::Cancelled
        && case.errors().any(|it| it.is(Code::RunCancelled) || it.is(Code::FleetLostShard))
}

impl ShardResults {
    /// Empty results for each of the pool's shards.
    pub fn all_of(plan: &PoolPlan) -> Vec<Self> {
        let (pool, order) = (&plan.pool, plan.suite.by_id());
        let of_shard = |index| {
            let shard = Shard { index, count: pool.shards };
            let run = Run { pool: pool.name.clone(), shard: Some(shard), ..Run::default() };
            let message = format!("shard {shard} ended before this case did");
            let lost = Diagnostic::error(Code::FleetLostShard, message).help("run it again");
            let report = Report::unfinished(run, &plan.suite, shard.deal(&order), &lost);
            Self { report, submissions: 0, label: format!("shard {shard} of `{}`", pool.name) }
        };
        (1..=pool.shards).map(of_shard).collect()
    }

    pub fn finished(&self) -> usize {
        self.report.cases.iter().filter(|case| !is_unfinished(case)).count()
    }

    /// Reads the report that a task has left, and says whether the shard is now complete. A case
    /// keeps its worst verdict, so that running it twice hides no failure.
    pub fn collect(&mut self, folder: &Path, shard: usize) -> bool {
        let Ok(found) = report::load(&report_of(folder, shard)) else { return false };
        let run = &found.runs[0];
        if run.suite != self.report.runs[0].suite {
            self.note(Diagnostic::error(Code::FleetOtherSuite, "chose other cases than were chosen here")
                .help("give its nodes the same specs, at the same path, and change none during the run"));
        }
        if self.report.runs[0].started.is_some() {
            // Copy the earlier task's `Run` to the end, so that its cases still show its host.
            let Report { runs, cases, .. } = &mut self.report;
            cases.iter_mut().filter(|case| case.run == 0).for_each(|case| case.run = runs.len());
            runs.push(Run { shard: None, ..runs[0].clone() });
        }
        self.report.runs[0] = Run { suite: self.report.runs[0].suite.take(), ..run.clone() };
        let findings = found.diagnostics.into_iter().filter(|it| !it.is(Code::ReportRecovered));
        self.report.diagnostics.extend(findings);
        let mut found =
            HashMap::<_, _>::from_iter(found.cases.into_iter().map(|case| (case.id.clone(), case)));
        for case in &mut self.report.cases {
            let gravity = |case: &Case| (!is_unfinished(case), case.fails_run(), case.status);
            let new = found
                .remove(&case.id)
                .filter(|new| is_unfinished(case) || gravity(new) > gravity(case));
            new.into_iter().for_each(|new| *case = new);
        }
        !self.report.cases.iter().any(is_unfinished)
    }

    /// Adds a finding that a task was lost, with the end of its log. Gives a summary to print.
    pub fn note_loss(&mut self, folder: &Path, shard: usize, is_final: bool) -> String {
        let log = folder.join(format!("{shard}.log"));
        let ending = match std::fs::read(&log) {
            Ok(bytes) => format!("{} ends:{}", log.display(), tail(&bytes)),
            Err(_) => format!("there is no {}", log.display()),
        };
        let host =
            self.report.runs[0].host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
        let (done, all) = (self.finished(), self.report.cases.len());
        let summary = format!("was lost{host} with {done} of {all} cases done");
        self.note(match is_final {
            true => Diagnostic::error(Code::FleetLostShard, format!("{summary}\n{ending}"))
                .help("check the pool's time limit and `setup`, and that its nodes share this folder and can run hipscen"),
            false => Diagnostic::warning(Code::FleetResubmitted, format!("{summary}, and was submitted again\n{ending}")),
        });
        format!("{} {summary}", self.label)
    }

    fn note(&mut self, finding: Diagnostic) {
        self.report.diagnostics.push(Finding::new(&finding.prefixed(&format!("{} ", self.label))));
    }
}
