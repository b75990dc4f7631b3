//! Runs Slurm's sbatch, squeue and scancel, none of which needs Slurm's accounting database.

use std::collections::HashMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::supervisor::Interrupt;

pub const SCRIPT: &str = "job.sh";
/// A command's time limit, normally and after an interrupt. sbatch may retry for minutes.
const COMMAND_TIMEOUTS: [Duration; 2] = [Duration::from_secs(300), Duration::from_secs(5)];

#[derive(Debug, thiserror::Error)]
pub enum SlurmError {
    #[error("cannot run `{0}`: {1}")]
    Absent(String, #[source] io::Error),
    #[error("{0}")]
    Refused(String),
    #[error("`{0}` printed something unexpected: {1}")]
    Garbled(&'static str, String),
}

/// All the jobs of one `fleet run`. Slurm finds them by `name`, which no other job has.
pub struct Jobs {
    pub name: String,
    pub interrupt: Interrupt,
}

impl Jobs {
    pub fn submit(&self, folder: &Path, options: &[String]) -> Result<u64, SlurmError> {
        let mut sbatch = Command::new("sbatch");
        let printed =
            self.output(sbatch.current_dir(folder).args(options).args(["--parsable", SCRIPT]))?;
        let last = printed.lines().next_back();
        let job = last.and_then(|line| line.split(';').next()?.trim().parse().ok());
        job.ok_or(SlurmError::Garbled("sbatch", printed))
    }

    /// squeue's state of each task that has not ended, by its job and its index in the job's array.
    /// A state has the reason for a wait: for example `running` or `pending (Resources)`.
    pub fn tasks(&self) -> Result<HashMap<(u64, usize), String>, SlurmError> {
        let options = ["--noheader", "--array", "--all", "--format=%F %K %T %r"];
        let printed = self.output(Command::new("squeue").args(options).args(self.job_filter()))?;
        let task = |line: &str| {
            let mut words = line.splitn(4, ' ');
            let (job, index) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            let state = match (words.next()?.to_lowercase(), words.next()) {
                (state, Some(reason)) if state == "pending" && reason != "None" => {
                    format!("{state} ({reason})")
                }
                (state, _) => state,
            };
            Some(((job, index), state))
        };
        let tasks: Option<_> = printed.lines().map(task).collect();
        tasks.ok_or(SlurmError::Garbled("squeue", printed))
    }

    pub fn cancel(&self) -> Result<(), SlurmError> {
        self.output(Command::new("scancel").args(self.job_filter())).map(drop)
    }

    fn job_filter(&self) -> [String; 2] {
        [format!("--name={}", self.name), format!("--user={}", rustix::process::getuid().as_raw())]
    }

    fn output(&self, command: &mut Command) -> Result<String, SlurmError> {
        // These variables would hide jobs, or make a command wait.
        let is_in_the_way = |name: &str| {
            name.starts_with("SQUEUE_")
                || name.starts_with("SCANCEL_")
                || matches!(name, "SBATCH_WAIT" | "SBATCH_ERROR")
        };
        let names = std::env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| is_in_the_way(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        let program = command.get_program().to_string_lossy().into_owned();
        let absent = |error| SlurmError::Absent(program.clone(), error);
        // In its own process group, the command is not killed by Ctrl-C with a job half submitted.
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let child = command.spawn().map_err(absent)?;
        let (group, began, (sender, ending)) =
            (Pid::from_child(&child), Instant::now(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        let done = loop {
            let limit = || COMMAND_TIMEOUTS[usize::from(self.interrupt.is_raised())];
            match ending.recv_timeout(Duration::from_millis(100)) {
                Ok(done) => break done.map_err(absent)?,
                Err(_) if began.elapsed() < limit() => {}
                Err(_) => {
                    _ = kill_process_group(group, Signal::KILL);
                    return Err(SlurmError::Refused(format!("`{program}` did not answer")));
                }
            }
        };
        match (done.status.success(), String::from_utf8_lossy(&done.stderr).trim()) {
            (true, _) => Ok(String::from_utf8_lossy(&done.stdout).into_owned()),
            (false, "") => {
                Err(SlurmError::Refused(format!("`{program}` ended with {}", done.status)))
            }
            (false, said) => Err(SlurmError::Refused(said.to_owned())),
        }
    }
}
