//! The processes under this one, whatever process group or session they have moved to.
//!
//! A worker adopts the orphans of its programs, and the main process those of a dead worker.

use std::collections::HashMap;
use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, MutexGuard};

use crate::sync::lock;
use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpgrp, getpid, kill_process, set_child_subreaper, waitpid,
};

/// One that is stuck in the kernel never dies, so the rounds must end.
const ROUNDS: usize = 100;

/// The main process's children that are no strays: its workers, and those that it was born with.
fn wards() -> MutexGuard<'static, Vec<Pid>> {
    static WARDS: LazyLock<Mutex<Vec<Pid>>> = LazyLock::new(|| {
        adopt_orphans();
        Mutex::new(below(|_| false).into_iter().map(|process| process.id).collect())
    });
    lock(&WARDS)
}

pub fn adopt_orphans() {
    _ = set_child_subreaper(Some(getpid()));
}

pub fn spawn_worker(command: &mut Command) -> io::Result<Child> {
    let mut wards = wards();
    command.spawn().inspect(|worker| wards.push(Pid::from_child(worker)))
}

/// Waits for a worker that is ending, and kills what it leaves behind.
pub fn bury_worker(worker: &mut Child) -> io::Result<ExitStatus> {
    let status = worker.wait();
    let mut wards = wards();
    if let Some(at) = wards.iter().position(|&ward| ward == Pid::from_child(worker)) {
        wards.swap_remove(at);
    }
    // Nothing of a worker's is in our own group, and a shell's `> >(tee log)` is.
    kill_all_but(|child| wards.contains(&child) || getpgid(Some(child)) == Ok(getpgrp()));
    status
}

/// Kills all that descend from this process.
pub fn kill_all() {
    kill_all_but(|_| false);
}

/// A child that is spared keeps its own descendants.
fn kill_all_but(is_spared: impl Fn(Pid) -> bool) {
    for _ in 0..ROUNDS {
        let doomed = below(&is_spared);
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

fn below(is_spared: impl Fn(Pid) -> bool) -> Vec<Process> {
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
