//! The processes under a worker, whatever process group or session they have moved to.

use std::collections::HashMap;

use rustix::process::{Pid, Signal, kill_process};

/// One that is stuck in the kernel never dies, so the rounds must end.
const ROUNDS: usize = 100;

/// Kills all that descend from `root`. A worker adopts its orphans, so none slips away meanwhile.
pub fn kill(root: Pid) {
    for _ in 0..ROUNDS {
        let (mut children, mut doomed) = (living_children(), Vec::new());
        let mut parents = vec![root];
        while let Some(parent) = parents.pop() {
            let found = children.remove(&parent).unwrap_or_default();
            parents.extend(&found);
            doomed.extend(found);
        }
        if doomed.is_empty() {
            return;
        }
        doomed.into_iter().for_each(|process| _ = kill_process(process, Signal::KILL));
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn living_children() -> HashMap<Pid, Vec<Pid>> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    for (parent, child) in entries.filter_map(|entry| with_parent(entry.file_name().to_str()?)) {
        children.entry(parent).or_default().push(child);
    }
    children
}

/// `None` for a zombie, and for an entry of `/proc` that is no process.
fn with_parent(name: &str) -> Option<(Pid, Pid)> {
    let process = Pid::from_raw(name.parse().ok()?)?;
    let status = std::fs::read(format!("/proc/{name}/stat")).ok()?;
    // The program's name comes first, in brackets, and may hold anything.
    let status = String::from_utf8_lossy(&status);
    let mut fields = status.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|&state| state != "Z")?;
    Some((Pid::from_raw(fields.next()?.parse().ok()?)?, process))
}
