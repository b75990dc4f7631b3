//! Records a case's kernel launches and which are ordered after which, for the race checker.
//!
//! A launch is ordered after those that had ended when it began, except for its peers: the launches
//! that the spec leaves unordered with it, which may have ended first only by chance.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::program::Program;
use super::releases::{Channel, Releases, Serial};
use super::stamp::BlockId;

/// Taken as a launch ends: how many have ended, and the latest release (fence, then signal).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EndState {
    pub ended_launches: u32,
    pub releases: Serial,
}

/// What a launch is asked to run.
pub struct Shape {
    pub program: Arc<Program>,
    pub kernel: Arc<str>,
    pub tag: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub warp_size: usize,
}

pub struct Launch {
    pub shape: Shape,
    pub blocks: Range<BlockId>,
    /// The blocks of the earlier launches that this launch is not ordered after.
    pub unordered: Vec<Range<BlockId>>,
    /// The state at the end of the last launch that this launch is ordered after.
    pub follows: EndState,
    pub ended: OnceLock<EndState>,
}

/// `5`, or `(5, 1, 0)` if the size has more than one dimension.
fn coordinates(index: usize, size: [u32; 3]) -> String {
    match size.map(|side| side as usize) {
        [_, 1, 1] => index.to_string(),
        [x, y, _] => format!("({}, {}, {})", index % x, index / x % y, index / x / y),
    }
}

impl Launch {
    pub fn thread(&self, thread: usize) -> String {
        format!("thread {}", coordinates(thread, self.shape.block))
    }

    pub fn block(&self, block: BlockId) -> String {
        format!("block {}", coordinates((block - self.blocks.start) as usize, self.shape.grid))
    }

    pub fn who(&self, block: BlockId, thread: usize) -> String {
        format!("{} of {}", self.thread(thread), self.block(block))
    }

    /// Whether the block ended before this launch could begin.
    #[inline]
    pub fn comes_after(&self, block: BlockId) -> bool {
        block < self.blocks.start && !self.unordered.iter().any(|blocks| blocks.contains(&block))
    }
}

pub struct Launches {
    /// Sorted ranges of tags (the caller's numbers for launches). Launches in one range are peers.
    peers: Vec<Range<usize>>,
    /// Every launch, in order of its block ids.
    all: Vec<Arc<Launch>>,
    running: Vec<Arc<Launch>>,
    /// The launches that have ended, in that order.
    ended: Vec<Arc<Launch>>,
    /// The launches that have begun, and have a peer that has not.
    awaiting_peers: Vec<Arc<Launch>>,
}

impl Launches {
    pub fn new(peers: Vec<Range<usize>>) -> Self {
        let (all, running, ended, awaiting_peers) = Default::default();
        Self { peers, all, running, ended, awaiting_peers }
    }

    /// Records a launch's start. `None` if the case has more blocks than a `BlockId` can number.
    pub fn begin(&mut self, shape: Shape, releases: &Releases) -> Option<Arc<Launch>> {
        let count = shape.grid.iter().try_fold(1u32, |count, &side| count.checked_mul(side))?;
        let first = self.all.last().map_or(1, |last| last.blocks.end);
        let blocks = first..first.checked_add(count)?;
        if self.running.is_empty() && self.awaiting_peers.is_empty() {
            releases.clear();
        }
        let group = self.peers.get(self.peers.partition_point(|tags| tags.end <= shape.tag));
        let group = group.filter(|tags| tags.contains(&shape.tag)).cloned().unwrap_or_default();
        let is_peer = |other: &Launch| group.contains(&other.shape.tag);
        let peers = self.awaiting_peers.iter().filter(|other| is_peer(other));
        let (peer_count, others) = (peers.clone().count(), self.running.iter().chain(peers));
        let last = self.ended.iter().rev().find(|other| !is_peer(other));
        let launch = Arc::new(Launch {
            shape,
            blocks,
            unordered: others.map(|other| other.blocks.clone()).collect(),
            follows: last.and_then(|last| last.ended.get().copied()).unwrap_or_default(),
            ended: OnceLock::new(),
        });
        if peer_count + 1 < group.len() {
            self.awaiting_peers.push(launch.clone());
        } else {
            self.awaiting_peers.retain(|other| !is_peer(other));
        }
        self.all.push(launch.clone());
        self.running.push(launch.clone());
        Some(launch)
    }

    pub fn end(&mut self, launch: &Arc<Launch>, releases: &Releases) {
        self.running.retain(|other| !Arc::ptr_eq(other, launch));
        self.ended.push(launch.clone());
        launch.ended.get_or_init(|| EndState {
            ended_launches: self.ended.len() as u32,
            releases: releases.latest(Channel::All).unwrap_or_default(),
        });
    }

    /// The launch that `block` belongs to.
    pub fn of(&self, block: BlockId) -> Arc<Launch> {
        self.all[self.all.partition_point(|launch| launch.blocks.end <= block)].clone()
    }
}
