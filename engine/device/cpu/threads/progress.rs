//! Waiting for work to be done. Every wait also ends at the first fault, which is kept for good.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};

use crate::device::Error;
use crate::device::cpu::common::fault::Fault;
use crate::os::lock;

/// How much of something is done: a stream's operations, or a launch's blocks.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn mark(&self, count: u64) -> Mark {
        Mark { counter: self.clone(), count }
    }
}

/// The moment when a counter gets to a count.
#[derive(Clone)]
pub struct Mark {
    counter: Counter,
    count: u64,
}

impl Mark {
    pub fn is_reached(&self) -> bool {
        self.counter.0.load(Ordering::Acquire) >= self.count
    }
}

#[derive(Default)]
pub struct Progress {
    fault: OnceLock<Fault>,
    waiters: Mutex<Vec<(Mark, Thread)>>,
}

impl Progress {
    pub fn check(&self) -> Result<(), Error> {
        self.fault.get().map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub fn has_failed(&self) -> bool {
        self.fault.get().is_some()
    }

    /// Allocates nothing, and takes no lock that is held while a kernel runs.
    pub fn fail(&self, fault: Fault) {
        self.fault.get_or_init(|| fault);
        lock(&self.waiters).iter().for_each(|(_, thread)| thread.unpark());
    }

    pub fn advance(&self, counter: &Counter, count: u64) {
        counter.0.fetch_add(count, Ordering::Release);
        let waiters = lock(&self.waiters);
        let ready = waiters.iter().filter(|(mark, _)| mark.is_reached());
        ready.for_each(|(_, thread)| thread.unpark());
    }

    pub fn wait(&self, mark: &Mark) -> Result<(), Error> {
        let is_over = || mark.is_reached() || self.has_failed();
        if !is_over() {
            let this = thread::current();
            lock(&self.waiters).push((mark.clone(), this.clone()));
            while !is_over() {
                thread::park();
            }
            lock(&self.waiters).retain(|(_, thread)| thread.id() != this.id());
        }
        self.check()
    }
}
