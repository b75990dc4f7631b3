//! Probes a failed case's GPUs, by copying a few bytes to each and back, and drops any that fails.

use super::Gpus;
use crate::diagnostic::{Code, Diagnostic};
use crate::os::lock;
use crate::supervisor::process::Worker;

impl Gpus<'_> {
    /// Starts a worker and has it probe `suspects`. If they all answer, gives that worker for the
    /// next case. Otherwise gives a warning for each GPU that has been taken out of use.
    pub fn probe(&self, suspects: &[usize]) -> Result<Worker, Vec<Diagnostic>> {
        let usable = self.usable();
        let ordinals: Vec<_> =
            (0..usable.len()).filter(|&at| suspects.contains(&usable[at])).collect();
        let doubtful = match usable.is_empty() {
            true => Vec::new(),
            false => match self.start_worker(usable.clone(), &[]) {
                Ok(mut worker) => match worker.probe(ordinals.clone()) {
                    Ok(()) => return Ok(worker),
                    Err(_) => ordinals.iter().map(|&at| usable[at]).collect(),
                },
                // One dead GPU can keep the whole runtime from starting, so each is in doubt.
                Err(_) => usable,
            },
        };
        Err(doubtful.into_iter().filter_map(|gpu| self.probe_alone(gpu)).collect())
    }

    /// Probes a GPU with a worker that sees no other, and takes the GPU out of use if that fails.
    fn probe_alone(&self, gpu: usize) -> Option<Diagnostic> {
        let failure =
            self.start_worker(vec![gpu], &[]).and_then(|mut it| it.probe(vec![0])).err()?;
        let mut state = lock(&self.state);
        let at = state.usable.iter().position(|&other| other == gpu);
        state.usable.remove(at.filter(|_| !self.interrupt.is_raised())?);
        state.has_lost_one = true;
        self.changed.notify_all();
        let name = &self.machine.devices[gpu].name;
        let message =
            format!("GPU {gpu} ({name}) stopped answering, and was taken out: {}", failure.reason);
        Some(Diagnostic::warning(Code::RunGpuLost, message).help(failure.help))
    }
}
