//! Writes the batch script and sbatch options for the Slurm job array of a pool (kind of machine).

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Pool;
use super::slurm::SCRIPT;
use crate::os::shell;
use crate::suite::Suite;
use crate::supervisor::folder_name;

pub struct PoolPlan {
    pub pool: Pool,
    /// The `hipscen run` command, without `--shard` and `--json`.
    pub command: Vec<OsString>,
    /// The command's working directory.
    pub directory: PathBuf,
    /// The cases that the command chooses.
    pub suite: Suite,
}

impl PoolPlan {
    /// The script that every task runs. Task K leaves `K.json` and `K.log` in `folder`.
    pub fn script(&self, folder: &Path) -> String {
        let (directory, folder) = (shell::word(&self.directory), shell::word(folder));
        let setup = String::from_iter(self.pool.setup.iter().map(|line| format!("{line}\n")));
        format!(
            "#!/usr/bin/env bash\nset -e\ncd {directory}\n{setup}exec {} \\\n  \
             --shard=\"$SLURM_ARRAY_TASK_ID/{}\" --json={folder}/\"$SLURM_ARRAY_TASK_ID.json\"\n",
            shell::words(&self.command),
            self.pool.shards
        )
    }

    /// sbatch's command-line options. They are not `#SBATCH` lines, which would need more quoting.
    pub fn options(&self, folder: &Path, job_name: &str, shards: &[usize]) -> Vec<String> {
        let runs = shards.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        let array = format!("--array={}", Vec::from_iter(runs).join(","));
        let output = format!("--output={}/%a.log", folder.to_string_lossy().replace('%', "%%"));
        let ours = [array, format!("--job-name={job_name}"), output, "--no-requeue".to_owned()];
        self.pool.options.iter().cloned().chain(ours).collect()
    }

    pub fn dry_run(&self, folder: &Path) -> String {
        let folder = self.folder(folder, 1);
        let options = self.options(&folder, "hipscen", &Vec::from_iter(1..=self.pool.shards));
        let script = self.script(&folder);
        format!("# sbatch {} {SCRIPT}\n{script}\n", shell::words(options))
    }

    /// Where one submission's files go, within the run's `folder`.
    pub fn folder(&self, folder: &Path, submission: usize) -> PathBuf {
        folder.join(folder_name(&self.pool.name)).join(format!("try-{submission}"))
    }
}
