//! The vector clocks of one block: which earlier accesses are ordered before each of its threads.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::Sanitizer;
use super::launches::Launch;
use super::releases::{Channel, History, get, raise};
use super::shadow::{Distance, Order};
use super::stamp::{BlockId, Stamp, Time};
use crate::os::lock;

type Shared = Option<Arc<History>>;

/// One thread's clocks. Threads that have synchronised share them, to save copying.
#[derive(Clone, Default)]
struct Thread {
    history: Shared,
    /// `history` (what is ordered before the thread) at its last fence, and last non-block fence.
    fenced: Shared,
    fenced_widely: Shared,
    /// The address to which the fenced histories, as they are now, were last released.
    released_to: Option<usize>,
}

pub struct Clocks {
    pub sanitizer: Arc<Sanitizer>,
    pub launch: Arc<Launch>,
    pub block: BlockId,
    /// The thread that is running.
    pub thread: usize,
    pub now: Time,
    /// The time at which the last barrier ended.
    barrier: Time,
    grid_syncs: u32,
    /// The block is ordered after this many ended launches, through its atomic or volatile reads.
    horizon: u32,
    threads: Vec<Thread>,
    /// Whether any thread has a history. If none has, the last barrier is all that orders them.
    has_histories: bool,
}

fn are_same(one: &Shared, other: &Shared) -> bool {
    one.as_ref().map(Arc::as_ptr) == other.as_ref().map(Arc::as_ptr)
}

impl Clocks {
    pub fn new(sanitizer: Arc<Sanitizer>, launch: Arc<Launch>) -> Self {
        let threads = vec![Thread::default(); launch.shape.block.iter().product::<u32>() as usize];
        let (block, thread, now, barrier, grid_syncs, horizon, has_histories) = Default::default();
        Self {
            sanitizer,
            launch,
            block,
            thread,
            now,
            barrier,
            grid_syncs,
            horizon,
            threads,
            has_histories,
        }
    }

    pub fn begin(&mut self, block: BlockId) {
        (self.block, self.now, self.barrier, self.grid_syncs, self.horizon) = (block, 0, 0, 0, 0);
        if std::mem::take(&mut self.has_histories) {
            self.threads.fill(Thread::default());
        }
    }

    fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// Merges the members' histories that `part` selects, applies `change`, and gives that to each.
    fn share_union(
        &mut self,
        members: impl Iterator<Item = usize> + Clone,
        part: fn(&mut Thread) -> &mut Shared,
        change: impl FnOnce(&mut Shared),
    ) {
        let (mut union, mut previous) = (None::<Arc<History>>, None);
        for member in members.clone() {
            let own = part(&mut self.threads[member]);
            match (&mut union, &*own) {
                (None, _) => union.clone_from(own),
                (Some(union), Some(history)) if !are_same(own, &previous) => {
                    Arc::make_mut(union).merge(history);
                }
                _ => continue,
            }
            previous.clone_from(own);
        }
        change(&mut union);
        for member in members {
            let thread = &mut self.threads[member];
            if !are_same(part(thread), &union) {
                part(thread).clone_from(&union);
                thread.released_to = None;
            }
        }
    }

    /// Shares the fenced histories, so that one thread may signal for writes that another fenced.
    fn share_fences(&mut self, members: impl Iterator<Item = usize> + Clone) {
        self.share_union(members.clone(), |thread| &mut thread.fenced, |_| ());
        self.share_union(members, |thread| &mut thread.fenced_widely, |_| ());
    }

    /// Orders all that the block has done before all that follows, for returned threads too.
    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        if self.has_histories {
            let all = 0..self.threads.len();
            let superseded = |history: &mut Shared| {
                if let Some(history) =
                    history.as_mut().filter(|history| !history.threads.is_empty())
                {
                    Arc::make_mut(history).threads.clear();
                }
            };
            self.share_union(all.clone(), |thread| &mut thread.history, superseded);
            self.share_fences(all);
        }
    }

    /// Orders the threads that take part in one operation of a warp or a tile.
    pub fn meet(&mut self, members: impl Iterator<Item = usize> + Clone) {
        let (now, all) = (self.tick(), members.clone());
        self.has_histories = true;
        let add_members = |history: &mut Shared| {
            let threads = &mut Arc::make_mut(history.get_or_insert_default()).threads;
            all.for_each(|member| raise(threads, member, now));
        };
        self.share_union(members.clone(), |thread| &mut thread.history, add_members);
        self.share_fences(members);
    }

    fn snapshot(&mut self) -> History {
        let now = self.tick();
        let mut history = self.threads[self.thread].history.as_deref().cloned().unwrap_or_default();
        history.block = self.barrier;
        raise(&mut history.threads, self.thread, now);
        history
    }

    pub fn fence(&mut self, is_wide: bool) {
        let history = Some(Arc::new(self.snapshot()));
        let thread = &mut self.threads[self.thread];
        if is_wide {
            thread.fenced_widely.clone_from(&history);
        }
        (thread.fenced, thread.released_to, self.has_histories) = (history, None, true);
    }

    /// Publishes the thread's fenced history at `address`, before an atomic or volatile write.
    #[inline]
    pub fn release(&mut self, address: usize, is_global: bool) {
        let Self { sanitizer, block, now, .. } = self;
        let horizon = self.horizon.max(self.launch.follows.ended_launches);
        if is_global && sanitizer.horizon.load(SeqCst) < horizon {
            sanitizer.horizon.fetch_max(horizon, SeqCst);
        }
        let thread = &mut self.threads[self.thread];
        let Some(fenced) = &thread.fenced else { return };
        if thread.released_to.replace(address) == Some(address) {
            return;
        }
        let release = |channel, history| sanitizer.releases.release(channel, *block, *now, history);
        if let Some(fenced) = thread.fenced_widely.as_ref().filter(|_| is_global) {
            release(Channel::Address(address), fenced);
            release(Channel::All, fenced);
        }
        if !(is_global && are_same(&thread.fenced, &thread.fenced_widely)) {
            release(Channel::Within(*block, address), fenced);
        }
    }

    /// Takes in what has been released at `address`, after an atomic or volatile read.
    pub fn acquire(&mut self, thread: usize, address: usize) {
        self.horizon = self.sanitizer.horizon.load(SeqCst);
        if self.sanitizer.releases.has_any() {
            self.acquire_channel(thread, Channel::Address(address));
            self.acquire_channel(thread, Channel::Within(self.block, address));
        }
    }

    fn acquire_channel(&mut self, thread: usize, channel: Channel) {
        let Some(latest) = self.sanitizer.releases.latest(channel) else { return };
        let history = self.threads[thread].history.get_or_insert_default();
        self.has_histories = true;
        if get(&history.acquired, &channel) != Some(latest) {
            raise(&mut Arc::make_mut(history).acquired, channel, latest);
        }
    }

    /// Publishes the block's history, when all of its threads have reached a grid sync.
    pub fn reach_grid_sync(&mut self) {
        self.pass_barrier();
        let (history, channel) = (Arc::new(self.snapshot()), self.grid_channel());
        self.sanitizer.releases.release(channel, self.block, self.now, &history);
    }

    /// Takes in every block's history, when the whole grid has reached the sync.
    pub fn pass_grid_sync(&mut self) {
        if let Some(history) = &mut self.threads[0].history {
            Arc::make_mut(history).acquired.retain(|entry| !matches!(entry.0, Channel::Grid(..)));
        }
        self.acquire_channel(0, self.grid_channel());
        let history = self.threads[0].history.clone();
        self.threads.iter_mut().for_each(|thread| thread.history.clone_from(&history));
        self.grid_syncs += 1;
    }

    fn grid_channel(&self) -> Channel {
        Channel::Grid(self.launch.blocks.start, self.grid_syncs)
    }

    fn is_behind_horizon(&self, block: BlockId) -> bool {
        let ended = || lock(&self.sanitizer.launches).of(block).ended.get().copied();
        !self.launch.blocks.contains(&block)
            && ended().is_some_and(|state| state.ended_launches <= self.horizon)
    }
}

/// The block's clocks, as they order the accesses to shared or to global memory.
pub struct View<'a> {
    pub clocks: &'a Clocks,
    /// Whether the memory is shared memory, where the recorded accesses of other blocks are stale.
    pub is_shared: bool,
}

impl Order for View<'_> {
    #[inline]
    fn distance(&self, earlier: Stamp) -> Distance {
        let Clocks { launch, block, thread, barrier, .. } = self.clocks;
        if earlier.block != *block {
            let is_gone = self.is_shared || launch.comes_after(earlier.block);
            if is_gone { Distance::Gone } else { Distance::Beyond }
        } else if earlier.time < *barrier || earlier.thread() == *thread {
            Distance::Behind
        } else if earlier.thread() ^ thread < launch.shape.warp_size {
            Distance::Warp
        } else {
            Distance::Block
        }
    }

    fn is_ordered(&self, earlier: Stamp, new: Stamp) -> bool {
        let Clocks { sanitizer, launch, threads, thread, .. } = self.clocks;
        let (distance, history) = (self.distance(earlier), threads[*thread].history.as_deref());
        let is_in_lockstep = distance == Distance::Warp
            && (earlier.kind().is_volatile() || new.kind().is_volatile());
        let is_known =
            distance < Distance::Beyond && history.is_some_and(|history| history.holds(earlier));
        is_in_lockstep || is_known || self.clocks.is_behind_horizon(earlier.block) || {
            let acquired = history.iter().flat_map(|history| history.acquired.iter().copied());
            let inherited = (Channel::All, launch.follows.releases);
            sanitizer.releases.has_any()
                && sanitizer
                    .releases
                    .is_ordered_before([inherited].into_iter().chain(acquired).collect(), earlier)
        }
    }
}
