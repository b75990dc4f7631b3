//! A stream's queue of operations. While it is not empty, its own host thread runs them in order.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::operation::Operation;
use crate::device::cpu::threads::{Counter, PhysicalCpu, SyncPoint};
use crate::device::{Error, ErrorKind};
use crate::os::lock;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    completed: Counter,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Operation>,
    submitted: u64,
    has_thread: bool,
}

impl Queue {
    /// The point at which every operation that is queued now has completed.
    pub fn end(&self) -> SyncPoint {
        self.completed.at(lock(&self.state).submitted)
    }

    pub fn push(
        self: &Arc<Self>,
        physical: &Arc<PhysicalCpu>,
        next: Operation,
    ) -> Result<(), Error> {
        let mut state = lock(&self.state);
        if !state.has_thread {
            let (queue, owner) = (self.clone(), physical.clone());
            physical.pool.spawn(move || queue.drain(&owner)).map_err(|cause| {
                Error::new(ErrorKind::Other, format!("cannot start a thread for a stream: {cause}"))
            })?;
            state.has_thread = true;
        }
        state.pending.push_back(next);
        state.submitted += 1;
        Ok(())
    }

    fn drain(&self, physical: &Arc<PhysicalCpu>) {
        while let Some(operation) = self.pop() {
            if physical.progress.has_failed() || operation.run(physical).is_err() {
                // The operation is leaked, since other threads may still be running its module.
                return std::mem::forget(operation);
            }
            // Dropped first, since a waiter may expect the module and memory to be released.
            drop(operation);
            physical.progress.advance(&self.completed, 1);
        }
    }

    fn pop(&self) -> Option<Operation> {
        let mut state = lock(&self.state);
        let next = state.pending.pop_front();
        state.has_thread = next.is_some();
        next
    }
}
