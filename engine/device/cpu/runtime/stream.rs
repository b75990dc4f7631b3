//! Queues of operations. One that holds any has a host thread to itself.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::operation::Operation;
use crate::device::cpu::threads::{Counter, Machine, Mark};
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
    /// When all that it holds now is done.
    pub fn end(&self) -> Mark {
        self.completed.mark(lock(&self.state).submitted)
    }

    pub fn push(self: &Arc<Self>, machine: &Arc<Machine>, next: Operation) -> Result<(), Error> {
        let mut state = lock(&self.state);
        if !state.has_thread {
            let (queue, owner) = (self.clone(), machine.clone());
            machine.pool.spawn(move || queue.drain(&owner)).map_err(|cause| {
                Error::new(ErrorKind::Other, format!("cannot start a thread for a stream: {cause}"))
            })?;
            state.has_thread = true;
        }
        state.pending.push_back(next);
        state.submitted += 1;
        Ok(())
    }

    fn drain(&self, machine: &Arc<Machine>) {
        while let Some(operation) = self.pop() {
            if machine.progress.has_failed() || operation.run(machine).is_err() {
                // Other threads may still be running the module's code.
                return std::mem::forget(operation);
            }
            // Whoever sees it complete may expect its module and memory to be let go.
            drop(operation);
            machine.progress.advance(&self.completed, 1);
        }
    }

    fn pop(&self) -> Option<Operation> {
        let mut state = lock(&self.state);
        let next = state.pending.pop_front();
        state.has_thread = next.is_some();
        next
    }
}
