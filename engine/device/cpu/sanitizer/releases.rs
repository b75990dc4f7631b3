//! Tracks the order that fences give between threads, through atomic and volatile accesses.
//!
//! A fence takes a snapshot of its thread's history. A later atomic or volatile write *releases*
//! that snapshot to the address, and an atomic or volatile read there *acquires* all that has been
//! released so far. Acquiring only notes the address's latest release, so it takes constant time
//! even on a counter that every block bumps. Releases are searched only when accesses conflict.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::stamp::{BlockId, Stamp, Time};
use crate::os::lock;

/// A release's sequence number among all the releases of a case.
pub type Serial = u64;

/// What a release is published to, and acquired from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Channel {
    /// Every release to an address goes here too, for launches that start later.
    All,
    Address(usize),
    /// An address, for releases that only the threads of one block can acquire.
    Within(BlockId, usize),
    /// A grid sync: the launch's first block, and how many grid syncs came before.
    Grid(BlockId, u32),
}

/// The accesses that are ordered before a thread's next one. Times are those of its own block.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Every access of the block before this time.
    pub block: Time,
    /// Each listed thread's accesses before its time. Sorted by thread.
    pub threads: Vec<(usize, Time)>,
    /// Each listed channel's releases, up to and including the serial. Sorted by channel.
    pub acquired: Vec<(Channel, Serial)>,
}

/// Adds to a sorted map, keeping the greater of two values.
pub fn raise<K: Ord, V: Ord + Copy>(map: &mut Vec<(K, V)>, key: K, value: V) {
    match map.binary_search_by(|entry| entry.0.cmp(&key)) {
        Ok(at) => map[at].1 = map[at].1.max(value),
        Err(at) => map.insert(at, (key, value)),
    }
}

pub fn get<K: Ord, V: Copy>(map: &[(K, V)], key: &K) -> Option<V> {
    map.binary_search_by(|entry| entry.0.cmp(key)).ok().map(|at| map[at].1)
}

impl History {
    /// Whether the history includes `access`, which the same block made.
    pub fn holds(&self, access: Stamp) -> bool {
        access.time < self.block
            || get(&self.threads, &access.thread()).is_some_and(|time| access.time < time)
    }

    pub fn merge(&mut self, other: &Self) {
        self.block = self.block.max(other.block);
        other.threads.iter().for_each(|&(thread, time)| raise(&mut self.threads, thread, time));
        other.acquired.iter().for_each(|&(channel, at)| raise(&mut self.acquired, channel, at));
    }
}

struct Release {
    serial: Serial,
    time: Time,
    history: Arc<History>,
}

#[derive(Default)]
struct Log {
    latest: Serial,
    by_block: HashMap<BlockId, Vec<Release>>,
    /// For each other channel that this channel's releasers had acquired: pairs of a release's
    /// serial here, and the serial up to which its thread had acquired that other channel.
    upstream: HashMap<Channel, Vec<(Serial, Serial)>>,
}

#[derive(Default)]
struct Logs {
    latest: Serial,
    by_channel: HashMap<Channel, Log>,
}

#[derive(Default)]
pub struct Releases {
    /// Lets kernels that never fence skip the lock.
    has_any: AtomicBool,
    logs: Mutex<Logs>,
}

impl Releases {
    pub fn release(&self, channel: Channel, block: BlockId, time: Time, history: &Arc<History>) {
        self.has_any.store(true, Ordering::SeqCst);
        let Logs { latest, by_channel } = &mut *lock(&self.logs);
        *latest += 1;
        let (serial, log) = (*latest, by_channel.entry(channel).or_default());
        log.latest = serial;
        log.by_block.entry(block).or_default().push(Release {
            serial,
            time,
            history: history.clone(),
        });
        let is_implied = |source: Channel| source == channel || channel == Channel::All;
        for &(source, reached) in history.acquired.iter().filter(|entry| !is_implied(entry.0)) {
            let steps = log.upstream.entry(source).or_default();
            if steps.last().is_none_or(|&(_, before)| before < reached) {
                steps.push((serial, reached));
            }
        }
    }

    #[inline]
    pub fn has_any(&self) -> bool {
        self.has_any.load(Ordering::SeqCst)
    }

    pub fn latest(&self, channel: Channel) -> Option<Serial> {
        lock(&self.logs).by_channel.get(&channel).map(|log| log.latest)
    }

    /// Forgets every release. The caller must ensure that no launch is running.
    pub fn clear(&self) {
        self.has_any.store(false, Ordering::SeqCst);
        lock(&self.logs).by_channel.clear();
    }

    /// Whether `access` is in the history of a release in `pending`, or of one that they acquired.
    pub fn is_ordered_before(&self, mut pending: Vec<(Channel, Serial)>, access: Stamp) -> bool {
        let (logs, mut searched) = (lock(&self.logs), HashMap::new());
        while let Some((channel, reached)) = pending.pop() {
            let Some(log) = logs.by_channel.get(&channel) else { continue };
            let releases = log.by_block.get(&access.block).map_or(&[][..], Vec::as_slice);
            let releases = &releases[..releases.partition_point(|made| made.serial <= reached)];
            let later = &releases[releases.partition_point(|made| made.time <= access.time)..];
            if later.iter().rev().any(|release| release.history.holds(access)) {
                return true;
            }
            for (&source, steps) in &log.upstream {
                let passed = &steps[..steps.partition_point(|&(serial, _)| serial <= reached)];
                let before = searched.entry(source).or_insert(0);
                if let Some(&(_, reached)) = passed.last().filter(|step| step.1 > *before) {
                    *before = reached;
                    pending.push((source, reached));
                }
            }
        }
        false
    }
}

#[test]
fn order_passes_along_a_chain_of_releases_and_no_further() {
    let (releases, [one, two]) = (Releases::default(), [8, 16].map(Channel::Address));
    let write = |thread, time| Stamp::new(1, time, thread, super::stamp::Kind::Write, 0);
    releases.release(two, 3, 1, &Arc::default());
    releases.release(one, 1, 5, &Arc::new(History { threads: vec![(7, 5)], ..History::default() }));
    releases.release(
        two,
        2,
        1,
        &Arc::new(History { acquired: vec![(one, 2)], ..History::default() }),
    );
    assert!(releases.is_ordered_before(vec![(two, 3)], write(7, 4)));
    assert!(!releases.is_ordered_before(vec![(two, 1)], write(7, 4)), "acquired too early");
    assert!(!releases.is_ordered_before(vec![(two, 3)], write(7, 5)), "written after the fence");
    assert!(!releases.is_ordered_before(vec![(two, 3)], write(8, 4)), "written by another thread");
}
