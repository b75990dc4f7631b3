//! Waits for work to be done. Every wait also ends at the device's first fault, which is permanent.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::device::Error;
use crate::device::cpu::common::Fault;
use crate::os::lock;

/// How soon a waiter sees a fault if [`Progress::fail`] could not wake it.
const FAULT_POLL: Duration = Duration::from_millis(100);

/// How much of something is done: a stream's operations, or a launch's blocks.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn at(&self, count: u64) -> SyncPoint {
        SyncPoint { counter: self.clone(), count }
    }
}

/// The point at which a counter reaches a count. Streams, events and launches wait for these.
#[derive(Clone)]
pub struct SyncPoint {
    counter: Counter,
    count: u64,
}

impl SyncPoint {
    pub fn is_reached(&self) -> bool {
        self.counter.0.load(Ordering::Acquire) >= self.count
    }
}

#[derive(Default)]
pub struct Progress {
    fault: OnceLock<Fault>,
    waiters: Mutex<Vec<(SyncPoint, Thread)>>,
}

impl Progress {
    pub fn check(&self) -> Result<(), Error> {
        self.fault.get().map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub fn has_failed(&self) -> bool {
        self.fault.get().is_some()
    }

    /// Records the device's first fault, and wakes the waiters.
    /// A signal handler calls this, perhaps after a fault inside `malloc`, so it neither allocates
    /// nor waits for the list of waiters, whose holder may be stuck in `malloc`. `get_or_init` can
    /// wait only while another thread stores a fault. A handler's `fault` frees nothing if dropped.
    pub fn fail(&self, fault: Fault) {
        self.fault.get_or_init(|| fault);
        if let Ok(waiters) = self.waiters.try_lock() {
            waiters.iter().for_each(|(_, thread)| thread.unpark());
        }
    }

    pub fn advance(&self, counter: &Counter, count: u64) {
        counter.0.fetch_add(count, Ordering::Release);
        let waiters = lock(&self.waiters);
        let ready = waiters.iter().filter(|(point, _)| point.is_reached());
        ready.for_each(|(_, thread)| thread.unpark());
    }

    pub fn wait(&self, point: &SyncPoint) -> Result<(), Error> {
        let is_over = || point.is_reached() || self.has_failed();
        if !is_over() {
            let this = thread::current();
            lock(&self.waiters).push((point.clone(), this.clone()));
            while !is_over() {
                thread::park_timeout(FAULT_POLL);
            }
            self.check()?;
            lock(&self.waiters).retain(|(_, thread)| thread.id() != this.id());
        }
        self.check()
    }
}

#[test]
fn a_fault_ends_a_wait_while_the_list_of_waiters_stays_locked() {
    let (progress, cause) = (Progress::default(), crate::device::cpu::common::Cause::Trap);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| progress.wait(&Counter::default().at(1)));
        let _held = std::iter::repeat_with(|| lock(&progress.waiters)).find(|all| !all.is_empty());
        progress.fail(Fault { kernel: "k".into(), tag: 3, block_index: [0; 3], cause });
        assert_eq!(waiter.join().unwrap().unwrap_err().tag, Some(3));
    });
}
