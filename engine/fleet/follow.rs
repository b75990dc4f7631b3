//! Submits a Slurm task for each shard (share of the cases) of each pool (kind of machine), polls
//! the tasks, resubmits those that end with cases unfinished, and merges the reports.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::PoolPlan;
use super::shards::{self, ShardResults};
use super::slurm::{Jobs, SCRIPT, SlurmError};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::report::record::{Finding, Report};
use crate::report::{count_finished_cases, merge, one_line, print};
use crate::supervisor::Interrupt;

const MAX_SUBMISSIONS: usize = 3;
/// The shortest and longest waits between polls of Slurm. The wait grows as the run goes on.
const INTERVALS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(15)];
/// How long a report may take to appear on a shared file system after its task has ended.
const FILE_LAG: Duration = Duration::from_secs(10);
/// How long Slurm may fail to answer, as it does while its controller restarts or fails over.
const OUTAGE: Duration = Duration::from_secs(600);
/// How long cancelled tasks get to write their reports.
const CANCEL_GRACE_PERIOD: Duration = Duration::from_secs(20);

/// One task that has been submitted, and not yet collected.
struct Pending {
    job: u64,
    folder: PathBuf,
    /// The task's state, as squeue last gave it.
    state: String,
    /// When the task was first missing from the queue.
    ended: Option<Instant>,
}

struct PoolRun<'a> {
    plan: &'a PoolPlan,
    /// Each shard's results, by shard number, counting from 1.
    shards: BTreeMap<usize, ShardResults>,
    pending: BTreeMap<usize, Pending>,
    submissions: usize,
    /// The last line of progress that was printed.
    shown: String,
}

/// Runs the pools. `folder` must be new and absolute, and its name unique, since the jobs are named
/// after it. This fails only if Slurm cannot be used at all: any later error is in the report.
pub fn run(plans: &[PoolPlan], folder: &Path, interrupt: &Interrupt) -> Result<Report, Diagnostic> {
    let jobs = Jobs {
        name: format!("hipscen-{}", folder.file_name().unwrap_or_default().display()),
        interrupt: interrupt.clone(),
    };
    jobs.tasks().map_err(|error| {
        Diagnostic::error(Code::BackendNoSlurm, format!("Slurm is not usable here: {error}"))
            .help("run this where `squeue` works; `--dry-run` needs no Slurm")
    })?;
    let mut pools = Vec::from_iter(plans.iter().map(PoolRun::new));
    let submitted = pools.iter_mut().take_while(|_| !interrupt.is_raised()).try_for_each(|pool| {
        pool.submit(&jobs, folder, &Vec::from_iter(pool.shards.keys().copied()))
    });
    let mut problems =
        Vec::from_iter(submitted.and_then(|()| follow(&mut pools, &jobs, folder, interrupt)).err());
    if !problems.is_empty() || interrupt.is_raised() {
        problems.extend(cancel(&jobs).err());
    }
    let reports = pools.into_iter().flat_map(|mut pool| {
        for (shard, task) in pool.pending {
            pool.shards.entry(shard).and_modify(|it| _ = it.collect(&task.folder, shard));
        }
        pool.shards.into_values().map(|results| results.report)
    });
    let mut report = merge(reports);
    report.diagnostics.extend(problems.iter().map(Finding::new));
    Ok(report)
}

fn follow(
    pools: &mut [PoolRun],
    jobs: &Jobs,
    folder: &Path,
    interrupt: &Interrupt,
) -> Result<(), Diagnostic> {
    let (began, mut answered) = (Instant::now(), Instant::now());
    while pools.iter().any(|pool| !pool.pending.is_empty()) {
        if interrupt.comes_within((began.elapsed() / 20).clamp(INTERVALS[0], INTERVALS[1])) {
            break;
        }
        let states = match jobs.tasks() {
            Ok(states) => states,
            Err(SlurmError::Refused(_)) if answered.elapsed() < OUTAGE => continue,
            Err(error) => {
                let error =
                    Diagnostic::error(Code::FleetSlurm, format!("cannot follow the jobs: {error}"));
                return Err(error.help("check that `squeue` works"));
            }
        };
        answered = Instant::now();
        for pool in pools.iter_mut() {
            let lost = pool.update(&states);
            pool.show_progress();
            if !lost.is_empty() && !interrupt.is_raised() {
                pool.submit(jobs, folder, &lost)
                    .unwrap_or_else(|error| pool.give_up(&lost, &error));
            }
        }
    }
    Ok(())
}

fn cancel(jobs: &Jobs) -> Result<(), Diagnostic> {
    print("Cancelling the jobs\n");
    jobs.cancel().map_err(|error| {
        Diagnostic::error(Code::FleetSlurm, format!("cannot cancel the jobs: {error}"))
            .help(format!("run `scancel --name={}`", jobs.name))
    })?;
    let began = Instant::now();
    while began.elapsed() < CANCEL_GRACE_PERIOD && jobs.tasks().is_ok_and(|tasks| !tasks.is_empty())
    {
        std::thread::sleep(INTERVALS[0]);
    }
    Ok(())
}

impl<'a> PoolRun<'a> {
    fn new(plan: &'a PoolPlan) -> Self {
        let shards = (1..).zip(ShardResults::all_of(plan)).collect();
        Self { plan, shards, pending: BTreeMap::new(), submissions: 0, shown: String::new() }
    }

    fn submit(&mut self, jobs: &Jobs, root: &Path, shards: &[usize]) -> Result<(), Diagnostic> {
        self.submissions += 1;
        let (pool, folder) = (&self.plan.pool, self.plan.folder(root, self.submissions));
        let refused = |why: String| {
            let message = format!("cannot submit the pool `{}`: {why}", pool.name);
            Diagnostic::error(Code::CommandSubmit, message)
                .at(&pool.span)
                .help("check its keys against the cluster; `--dry-run` shows what is submitted")
        };
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(folder.join(SCRIPT), self.plan.script(&folder)))
            .map_err(|error| refused(format!("{}: {error}", folder.display())))?;
        let job = jobs.submit(&folder, &self.plan.options(&folder, &jobs.name, shards));
        let job = job.map_err(|error| refused(error.to_string()))?;
        let (name, count) = (one_line(&pool.name), counted(shards.len(), "shard"));
        print(&format!("{name}: job {job} has {count}\n"));
        for &shard in shards {
            self.shards.entry(shard).and_modify(|it| it.submissions += 1);
            let task = Pending { job, folder: folder.clone(), state: String::new(), ended: None };
            self.pending.insert(shard, task);
        }
        Ok(())
    }

    /// Collects the tasks that have ended. Gives the shards to submit again.
    fn update(&mut self, states: &HashMap<(u64, usize), String>) -> Vec<usize> {
        let mut lost = Vec::new();
        self.pending.retain(|&shard, task| {
            if let Some(state) = states.get(&(task.job, shard)) {
                (task.state, task.ended) = (state.clone(), None);
                return true;
            }
            "ended".clone_into(&mut task.state);
            let is_in_time = task.ended.get_or_insert_with(Instant::now).elapsed() < FILE_LAG;
            if is_in_time && !shards::report_of(&task.folder, shard).exists() {
                return true;
            }
            if let Some(results) = self.shards.get_mut(&shard)
                && !results.collect(&task.folder, shard)
            {
                let is_final = results.submissions >= MAX_SUBMISSIONS;
                let summary = results.note_loss(&task.folder, shard, is_final);
                print(&format!("{}\n", one_line(&summary)));
                lost.extend((!is_final).then_some(shard));
            }
            false
        });
        lost
    }

    /// Records that these shards could not be resubmitted. The rest of the run goes on.
    fn give_up(&mut self, shards: &[usize], why: &Diagnostic) {
        let error = Finding::new(&Diagnostic::error(Code::FleetLostShard, &why.message));
        for &shard in shards {
            self.shards.entry(shard).and_modify(|it| it.report.diagnostics.push(error.clone()));
        }
    }

    fn show_progress(&mut self) {
        let mut states: BTreeMap<&str, usize> = BTreeMap::new();
        self.pending.values().for_each(|task| *states.entry(&task.state).or_default() += 1);
        let done = self.shards.iter().map(|(shard, results)| {
            let report = self.pending.get(shard).map(|it| shards::report_of(&it.folder, *shard));
            let running = report.as_deref().map(count_finished_cases);
            results.finished().max(running.unwrap_or(0))
        });
        let (done, PoolPlan { pool, suite, .. }) = (done.sum::<usize>(), self.plan);
        let mut line = format!("{}: {done} of {} cases", pool.name, suite.size);
        line.extend(
            states.iter().map(|(state, &count)| format!("; {} {state}", counted(count, "shard"))),
        );
        if line != self.shown {
            print(&format!("{}\n", one_line(&line)));
            self.shown = line;
        }
    }
}
