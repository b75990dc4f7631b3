//! Taking out a GPU that has stopped answering.

use super::Gpus;
use crate::diagnostic::{Code, Diagnostic};
use crate::os::lock;
use crate::supervisor::process::Worker;

impl Gpus<'_> {
    /// Looks at the GPUs of a case that has gone badly. If they answer, this gives the worker that
    /// asked, to take the next case. Else it gives a warning for each that it has taken out.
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
                // Any one of them can keep a runtime from starting.
                Err(_) => usable,
            },
        };
        Err(doubtful.into_iter().filter_map(|gpu| self.probe_alone(gpu)).collect())
    }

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
