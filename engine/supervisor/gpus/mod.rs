//! Tracks the GPUs that a run's threads share: which ones still work, and which cases hold each.

mod health;
mod leases;

use std::sync::{Condvar, Mutex};

pub use self::leases::Lease;
use super::Interrupt;
use super::process::Worker;
use crate::device::Unavailable;
use crate::os::lock;
use crate::protocol::{CUDA_DEVICES, GpuFilter, HIP_DEVICES, ROCR_DEVICES, broken_backend};
use crate::scenario::Machine;
use crate::spec::Environment;
use crate::target::BackendConfig;

/// A run's GPUs. They are numbered as its first worker saw them, even if later workers see fewer.
pub struct Gpus<'a> {
    pub backend: BackendConfig,
    pub machine: &'a Machine,
    interrupt: &'a Interrupt,
    /// Hides GPUs from a worker. `None` on the CPU device.
    filter: Option<GpuFilter>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    usable: Vec<usize>,
    /// Whether any GPU has stopped answering.
    has_lost_one: bool,
    /// The claims, granted or waiting, oldest first.
    queue: Vec<leases::QueuedClaim>,
}

impl<'a> Gpus<'a> {
    pub fn new(backend: BackendConfig, machine: &'a Machine, interrupt: &'a Interrupt) -> Self {
        let vendor = machine.devices.first().and_then(|device| device.target.vendor());
        let (filter, count) = (vendor.map(GpuFilter::deepest), machine.devices.len());
        let allocation = filter.as_ref().and_then(|filter| filter.allocation(count));
        let usable = allocation.unwrap_or_else(|| (0..count).collect());
        let state = Mutex::new(State { usable, has_lost_one: false, queue: Vec::new() });
        Self { backend, machine, interrupt, filter, state, changed: Condvar::new() }
    }

    pub fn usable(&self) -> Vec<usize> {
        lock(&self.state).usable.clone()
    }

    pub fn has_lost_one(&self) -> bool {
        lock(&self.state).has_lost_one
    }

    /// The environment for a worker that is to see only `gpus`, and the GPUs that it will then see.
    /// That list is empty, for unknown, if the spec's own `[env]` also chooses GPUs.
    pub fn environment_for(
        &self,
        gpus: Vec<usize>,
        spec_env: &[(String, Option<String>)],
    ) -> (Environment, Vec<usize>) {
        let filter = self.filter.iter().filter(|_| gpus.len() < self.machine.devices.len());
        let hiding =
            filter.map(|filter| (filter.variable.to_owned(), Some(filter.narrowed(&gpus))));
        let environment = hiding.chain(spec_env.iter().cloned()).collect();
        let choosers = [HIP_DEVICES, CUDA_DEVICES, ROCR_DEVICES, "CUDA_DEVICE_ORDER"];
        let chooses = spec_env.iter().any(|(name, _)| choosers.contains(&name.as_str()));
        (environment, if chooses { Vec::new() } else { gpus })
    }

    pub fn start_worker(
        &self,
        gpus: Vec<usize>,
        spec_env: &[(String, Option<String>)],
    ) -> Result<Worker, Unavailable> {
        let (environment, gpus) = self.environment_for(gpus, spec_env);
        let (mut worker, machine) = Worker::start(self.backend, &environment, self.interrupt)?;
        if !gpus.is_empty() && machine.devices.len() != gpus.len() {
            let reason =
                format!("it sees {} GPUs, and should see {}", machine.devices.len(), gpus.len());
            return Err(broken_backend(reason, "check the GPUs with the vendor's own tool"));
        }
        worker.gpus = gpus;
        Ok(worker)
    }
}
