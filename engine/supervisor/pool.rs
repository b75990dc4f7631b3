//! Keeps idle worker processes, so that a later run, as under `--watch`, can reuse them.

use std::sync::Mutex;

use super::interrupt::Interrupt;
use super::process::Worker;
use crate::diagnostic::Diagnostic;
use crate::os::lock;
use crate::scenario::Machine;
use crate::target::{BackendChoice, BackendConfig};

/// The backend that was found, and its idle workers. Dropping the pool kills them.
#[derive(Default)]
pub struct WorkerPool {
    backend: Option<(BackendChoice, BackendConfig, Machine)>,
    /// The idle worker of each slot (a thread that runs one case at a time).
    idle: Mutex<Vec<Option<Worker>>>,
}

impl WorkerPool {
    /// Finds the backend and starts the first worker, unless an earlier run has done so.
    pub(super) fn start(
        &mut self,
        choice: BackendChoice,
        interrupt: &Interrupt,
    ) -> Result<(BackendConfig, Machine), Diagnostic> {
        if let Some((_, backend, machine)) = self.backend.as_ref().filter(|found| found.0 == choice)
        {
            return Ok((*backend, machine.clone()));
        }
        let (backend, mut worker, machine) = super::backends::start_first(choice, interrupt)?;
        worker.gpus = (0..machine.devices.len()).collect();
        let idle = Mutex::new(vec![Some(worker)]);
        *self = Self { backend: Some((choice, backend, machine.clone())), idle };
        Ok((backend, machine))
    }

    pub(super) fn take(&self, slot: usize) -> Option<Worker> {
        lock(&self.idle).get_mut(slot)?.take()
    }

    pub(super) fn put(&self, slot: usize, worker: Option<Worker>) {
        let mut idle = lock(&self.idle);
        let slots = idle.len().max(slot + 1);
        idle.resize_with(slots, || None);
        idle[slot] = worker;
    }

    /// Starts a worker for the next run if there is none: a case that fails ends its worker.
    pub fn warm_up(&self, interrupt: &Interrupt) {
        let Some((_, backend, machine)) = &self.backend else { return };
        let gpus = super::gpus::Gpus::new(*backend, machine, interrupt);
        let worker = self.take(0).or_else(|| gpus.probe(&gpus.usable()[..1]).ok());
        self.put(0, worker);
    }
}

impl Drop for WorkerPool {
    /// A process that has used a GPU is slow to end, so the workers are killed in parallel.
    fn drop(&mut self) {
        let mut workers = std::mem::take(&mut *lock(&self.idle)).into_iter().flatten();
        let first = workers.next();
        std::thread::scope(|scope| {
            workers.for_each(|worker| _ = scope.spawn(|| drop(worker)));
            drop(first);
        });
    }
}
