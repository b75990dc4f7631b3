//! `hipscen fleet run`.

use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::slurm::Cluster;
use crate::support::{HOSTILE, Project, asserting, shell, wait_until};

const POOLS: &str = "specs = ['specs']\n\
    [pools.red]\npartition = 'red'\nbackend = 'cpu'\nshards = 3\nargs = ['--jobs=1', '--timeout=9m']\n\
    [pools.blue]\npartition = 'blue'\nbackend = 'cpu'\nshards = 2\nargs = ['--jobs=1', '--timeout=9m']\n";

/// Writes the fleet file, and a spec of nine cases with these steps and this condition.
fn write_fleet(project: &Project, file: &str, steps: &str, condition: &str) {
    let tables = format!("[matrix]\nn = [0, 1, 2, 3, 4, 5, 6, 7, 8]\n{steps}");
    project.write("a.fleet.toml", file).write("specs/a.toml", asserting(&tables, condition));
}

/// Each case's pool and status, in the order of their ids.
fn results(project: &Project) -> Vec<String> {
    let cases = project.json("all.json")["cases"].as_array().unwrap().clone();
    cases
        .iter()
        .map(|case| format!("{} {} {}", case["id"], case["pool"], case["status"]).replace('"', ""))
        .collect()
}

#[test]
fn a_job_script_quotes_hostile_text() {
    let (project, text) = (Project::new(), serde_json::Value::from(HOSTILE));
    let file = format!(
        "[pools.{text}]\nbackend = 'cpu'\npartition = {text}\nhipscen = './echo'\nargs = ['--tag', {text}]"
    );
    write_fleet(&project, &file, "", "true");
    project.write_script("echo", "printf '%s\\0' \"$@\"");
    let script = project.hipscen(&["fleet", "run", "--dry-run"]).exits(0).stdout.clone();
    let ran = Command::new("bash")
        .args(["-c", &script])
        .env("SLURM_ARRAY_TASK_ID", "1")
        .output()
        .unwrap();
    let start =
        format!("run\0--backend=cpu\0--pool={HOSTILE}\0--tag\0{HOSTILE}\0--shard=1/1\0--json=");
    assert!(String::from_utf8_lossy(&ran.stdout).starts_with(&start), "{ran:?}");
    assert!(!project.path("pwned").exists() && !project.path("hipscen-fleet").exists());
}

#[test]
fn mistakes_are_found_before_anything_is_submitted() {
    let project = Project::new().env("PATH", "");
    for (more, exit, complaint) in [
        ("", 3, "cannot run `squeue`"),
        ("shard = 2", 2, "did you mean `shards`"),
        ("shards = 0", 2, "cannot be 0"),
        ("args = ['--no-such']", 2, "unexpected argument '--no-such'"),
        ("args = ['--shard=1/2']", 2, "would all have one"),
        ("known = ['none.toml']", 2, "cannot read none.toml"),
        ("sbatch = ['--array=1']", 2, "would hide the job"),
    ] {
        write_fleet(&project, &format!("[pools.p]\nbackend = 'cpu'\n{more}"), "", "true");
        project.hipscen(&["fleet", "run"]).exits(exit).prints(complaint);
    }
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_task_that_is_killed_halfway_loses_no_case_and_hides_no_failure() {
    let cluster = Cluster::start();
    let project = cluster.project();
    let once = |name: &str, then: &str| {
        format!("if mkdir '${{here}}'/$SLURM_JOB_PARTITION.{name}; then {then}; fi")
    };
    // The task cancels itself, once its first failure is in its journal.
    let kill = "[ $SLURM_JOB_PARTITION = red ] && how='--signal=KILL --full'; \
                until grep -rqs --include='*.journal' \"a:n=0.*$SLURM_JOB_PARTITION\" '${here}'/..; \
                do sleep 0.05; done; \
                scancel $how $(printenv SLURM_ARRAY_JOB_ID)_$SLURM_ARRAY_TASK_ID; sleep 600";
    // The cases n=0 and n=6 are both in the first shard of each pool.
    let steps = shell(&once("failed", "exit 1"))
        + "when = 'n == 0'\n"
        + &shell(&once("killed", kill))
        + "when = 'n == 6'\n";
    // The case n=4 fails in `blue` only when its lost shard is run again.
    let steps = steps
        + &shell("test ! -d '${here}'/blue.killed -o $SLURM_JOB_PARTITION = red")
        + "when = 'n == 4 && again'\n[params]\nagain = false\n";
    write_fleet(&project, &format!("{POOLS}known = ['blue.known.toml']"), &steps, "true");
    project.write("blue.known.toml", "[[known]]\ncases = '*n=1'\noutcome = 'skip'\nreason = 'r'");
    let outcome = project.hipscen(&[
        "fleet",
        "run",
        "--json",
        "all.json",
        "--out",
        "odd %j 'name'",
        "--set",
        "again=true",
    ]);
    outcome.exits(1).prints("shard 1/3 of `red` was lost").prints("shard 1/2 of `blue` was lost");
    let status = |n, pool| match (n, pool) {
        (0, _) | (4, "blue") => "fail",
        (1, "blue") => "skip",
        _ => "pass",
    };
    let expected = (0..9).flat_map(|n| {
        ["red", "blue"].map(|pool| format!("specs/a:n={n} {pool} {}", status(n, pool)))
    });
    assert_eq!(results(&project), Vec::from_iter(expected));
    project
        .hipscen(&["fleet", "run"])
        .exits(0)
        .prints("red: 9 pass")
        .prints("blue: 8 pass, 1 skip");
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_shard_that_stays_lost_is_never_a_pass() {
    let cluster = Cluster::start();
    let project = cluster.project();
    write_fleet(
        &project,
        &format!("{POOLS}setup = ['echo no such module', 'test $SLURM_ARRAY_TASK_ID = 1']"),
        "",
        "true",
    );
    let outcome = project.hipscen(&["fleet", "run", "--json", "all.json"]);
    outcome
        .exits(1)
        .prints("red: 9 pass")
        .prints("blue: 5 pass, 4 cancelled")
        .prints("no such module");
    project.hipscen(&["report", "all.json"]).exits(1);

    write_fleet(&project, &POOLS.replace("'blue'", "'green'"), &shell("sleep 600"), "true");
    project.hipscen(&["fleet", "run"]).exits(2).prints("cannot submit the pool `blue`");
    assert_eq!(cluster.ask("squeue", &["--noheader"]), "");
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_signal_cancels_its_own_jobs_and_keeps_what_has_finished() {
    let cluster = Cluster::start();
    let project = cluster.project();
    cluster.ask("sbatch", &["--job-name=other", "--output=/dev/null", "--wrap=sleep 600"]);
    write_fleet(
        &project,
        POOLS,
        &(shell("touch '${here}'/$SLURM_JOB_ID.began; sleep 600") + "when = 'n > 2'\n"),
        "true",
    );
    let mut main = project
        .command(&["fleet", "run", "--json", "all.json"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| project.path("specs").read_dir().unwrap().count() == 6);
    kill_process(Pid::from_child(&main), Signal::TERM).unwrap();
    assert_eq!(main.wait().unwrap().code(), Some(1));
    let passed =
        Vec::from_iter(results(&project).iter().map(|result| !result.ends_with("cancelled")));
    assert_eq!(passed, [&[true; 6][..], &[false; 12]].concat(), "{:?}", results(&project));
    assert_eq!(cluster.ask("squeue", &["--noheader", "--format=%j"]), "other\n");
}
