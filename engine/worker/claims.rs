//! Asks the supervisor for the use of GPUs, which other cases may be running on.

use crate::device::Backend;
use crate::execute::SupervisorLink;
use crate::plan::Plan;
use crate::protocol::{Claim, Job, Message, Request};
use crate::scenario::Machine;

/// For a case that needs less memory than this, it is not worth asking how much is free.
const NEGLIGIBLE_BYTES: u64 = 16 << 20;

/// Waits until the GPUs are granted, and returns the memory that other cases may take on them.
pub fn claim(job: &Job, link: &SupervisorLink, gpus: &[usize], bytes: u64, alone: bool) -> u64 {
    if job.first_gpu.is_none() {
        return 0;
    }
    link.stage("waiting for its GPUs", None);
    let is_exclusive = alone || gpus.len() > 1;
    link.send(&Message::Claim(Claim { gpus: gpus.to_vec(), bytes, is_exclusive }));
    match link.next_request() {
        Request::Granted { promised } => promised,
        _ => unreachable!("the supervisor answers a claim before it says anything else"),
    }
}

/// Claims a plan's GPUs. Returns false if there is no room, and another GPU is worth trying.
pub fn claim_for(job: &Job, link: &SupervisorLink, backend: &impl Backend, plan: &Plan) -> bool {
    let (gpus, is_timed) = (&plan.scenario.held, !plan.measurements.timings.is_empty());
    let bytes = gpus.iter().map(|&gpu| plan.scenario.bytes_on(gpu)).max().unwrap_or(0);
    let promised = claim(job, link, gpus, bytes, is_timed);
    let (&[gpu], Some(_), NEGLIGIBLE_BYTES..) = (&gpus[..], job.first_gpu, bytes) else {
        return true;
    };
    let fits =
        |others| backend.free_memory(gpu).is_none_or(|free| free >= bytes.saturating_add(others));
    if fits(promised) {
        return true;
    }
    // An exclusive claim waits for the cases that are on the GPU, and keeps others off it.
    claim(job, link, gpus, bytes, true);
    fits(0) || backend.devices().iter().all(|device| device.total_global_mem < bytes)
}

/// Whether to select devices again, starting at GPU 0. Cases start on different GPUs (`rotation`)
/// to spread the load, which gains nothing for a case that holds all of its several GPUs.
pub fn needs_natural_order(machine: &Machine, held: &[usize], ordinals: &[usize]) -> bool {
    machine.rotation != 0 && held.len() > 1 && ordinals.iter().all(|ordinal| held.contains(ordinal))
}
