//! Finds and kills this process's descendants, whatever process group or session they moved to.
//!
//! A worker adopts the orphans of programs that it starts, and the main process a dead worker's.

use std::collections::HashMap;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, OnceLock};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, WaitOptions, getpgid, getpgrp, getpid,
    kill_process, kill_process_group, pidfd_open, set_child_subreaper, waitid, waitpid,
};

use super::sync::lock;

/// The most rounds of killing. A limit is needed, as a process stuck in the kernel never dies.
const MAX_KILL_ROUNDS: usize = 100;

/// Children that a shell or wrapper started before it `exec`ed this program. They are never killed.
static INHERITED: OnceLock<Vec<Pid>> = OnceLock::new();
/// Each live [`Leader`], and whether it is a wrapper.
static LEADERS: Mutex<Vec<(Pid, bool)>> = Mutex::new(Vec::new());

pub fn note_inherited_children() {
    INHERITED
        .get_or_init(|| descendants(|_| false).into_iter().map(|process| process.id).collect());
}

fn leaders() -> MutexGuard<'static, Vec<(Pid, bool)>> {
    note_inherited_children();
    lock(&LEADERS)
}

pub fn adopt_orphans() {
    _ = set_child_subreaper(Some(getpid()));
}

/// A worker, or its wrapper. It leads a process group, which is killed when this is dropped.
pub struct Leader {
    child: Child,
    status: Option<ExitStatus>,
}

impl Leader {
    pub fn spawn_worker(command: &mut Command) -> io::Result<Self> {
        Self::spawn(command, false)
    }

    pub fn spawn_wrapper(command: &mut Command) -> io::Result<Self> {
        Self::spawn(command, true)
    }

    fn spawn(command: &mut Command, is_wrapper: bool) -> io::Result<Self> {
        let mut leaders = leaders();
        adopt_orphans();
        let child = command.process_group(0).spawn()?;
        leaders.push((Pid::from_child(&child), is_wrapper));
        Ok(Self { child, status: None })
    }

    /// Whether the process exited with 0, or `None` while it runs.
    pub fn has_succeeded(&self) -> Option<bool> {
        self.status.map(|status| status.success()).or_else(|| {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let ending = waitid(WaitId::Pid(Pid::from_child(&self.child)), options).ok()??;
            Some(ending.exit_status() == Some(0))
        })
    }

    /// Kills the process and all that it started. If it was already exiting, it keeps its status.
    pub fn stop(&mut self) -> ExitStatus {
        // The kill comes before the wait, after which the process id may be reused.
        *self.status.get_or_insert_with(|| {
            let id = Pid::from_child(&self.child);
            _ = kill_process_group(id, Signal::KILL);
            // A wrapper may have left its group.
            _ = self.child.kill();
            let status = ends_soon(id).then(|| self.child.wait().ok()).flatten();
            let status = status.unwrap_or(ExitStatus::from_raw(libc::SIGKILL));
            kill_orphans_of(id);
            status
        })
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Whether `child` ends within a minute. Inside a dead GPU's driver, even a killed process may not.
fn ends_soon(child: Pid) -> bool {
    let Ok(handle) = pidfd_open(child, PidfdFlags::empty()) else { return true };
    let patience = Timespec { tv_sec: 60, tv_nsec: 0 };
    let mut ending = [PollFd::new(&handle, PollFlags::IN)];
    retry_on_intr(|| poll(&mut ending, Some(&patience))) != Ok(0)
}

/// Kills the orphans that this process has adopted from the leader `dead`.
fn kill_orphans_of(dead: Pid) {
    let mut leaders = leaders();
    if let Some(at) = leaders.iter().position(|&(leader, _)| leader == dead) {
        leaders.swap_remove(at);
    }
    // A live wrapper's daemon looks like any orphan, so nothing is killed until no wrapper is left.
    if leaders.iter().all(|&(_, is_wrapper)| !is_wrapper) {
        // A child in our own process group came from no worker: it may be a shell's `> >(tee log)`.
        kill_all_but(|child| {
            leaders.iter().any(|&(leader, _)| leader == child)
                || getpgid(Some(child)) == Ok(getpgrp())
        });
    }
}

/// Kills every descendant of this process but the inherited ones.
pub fn kill_all() {
    kill_all_but(|_| false);
}

/// Kills every descendant but the children that `is_spared` names, and their own descendants.
fn kill_all_but(is_spared: impl Fn(Pid) -> bool) {
    let is_inherited = |child| INHERITED.get().is_some_and(|all| all.contains(&child));
    for _ in 0..MAX_KILL_ROUNDS {
        let doomed = descendants(|child| is_inherited(child) || is_spared(child));
        if doomed.is_empty() {
            return;
        }
        doomed.iter().for_each(|process| _ = kill_process(process.id, Signal::KILL));
        std::thread::sleep(std::time::Duration::from_millis(1));
        for child in doomed.iter().filter(|process| process.parent == getpid()) {
            _ = waitpid(Some(child.id), WaitOptions::NOHANG);
        }
    }
}

struct Process {
    id: Pid,
    parent: Pid,
}

fn descendants(is_spared: impl Fn(Pid) -> bool) -> Vec<Process> {
    // Reading /proc is slow on a busy machine, and most often there is no child to find.
    let any_state = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if matches!(waitid(WaitId::All, any_state), Err(Errno::CHILD)) {
        return Vec::new();
    }
    let mut children: HashMap<Pid, Vec<Process>> = HashMap::new();
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    for process in entries.filter_map(|entry| Process::named(entry.file_name().to_str()?)) {
        children.entry(process.parent).or_default().push(process);
    }
    let mut pending = children.remove(&getpid()).unwrap_or_default();
    pending.retain(|child| !is_spared(child.id));
    let mut found = Vec::new();
    while let Some(process) = pending.pop() {
        pending.extend(children.remove(&process.id).unwrap_or_default());
        found.push(process);
    }
    found
}

impl Process {
    /// `None` for an entry of `/proc` that is no process.
    fn named(name: &str) -> Option<Self> {
        let id = Pid::from_raw(name.parse().ok()?)?;
        let status = std::fs::read(format!("/proc/{name}/stat")).ok()?;
        // The program's name is in brackets, and may hold anything. Its state and parent follow.
        let status = String::from_utf8_lossy(&status);
        let parent = status.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        Some(Self { id, parent: Pid::from_raw(parent.parse().ok()?)? })
    }
}
