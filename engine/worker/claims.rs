//! A case asks the main process for its GPUs, since other cases may be on them.

use super::job::Bench;
use crate::device::Backend;
use crate::plan::Plan;
use crate::protocol::{Claim, Message, Request};

/// For less than this, it is not worth asking what is free.
const NEGLIGIBLE_BYTES: u64 = 16 << 20;

impl<B: Backend> Bench<'_, B> {
    /// Waits its turn. Gives the memory that other cases may take.
    pub fn claim(&self, gpus: &[usize], bytes: u64, is_exclusive: bool) -> u64 {
        if self.job.home.is_none() {
            return 0;
        }
        self.uplink.stage("waiting for its GPUs", None);
        let is_exclusive = is_exclusive || gpus.len() > 1;
        self.uplink.send(&Message::Claim(Claim { gpus: gpus.to_vec(), bytes, is_exclusive }));
        match self.uplink.next_request() {
            Request::Granted { promised } => promised,
            _ => unreachable!("the main process answers a claim before it says anything else"),
        }
    }

    /// Claims the plan's GPUs, and says whether it may as well run there as on any others.
    pub fn claim_room_for(&self, plan: &Plan) -> bool {
        let (gpus, is_timed) = (&plan.scenario.held, !plan.gauges.timings.is_empty());
        let bytes = gpus.iter().map(|&gpu| plan.scenario.bytes_on(gpu)).max().unwrap_or(0);
        let promised = self.claim(gpus, bytes, is_timed);
        let (&[gpu], Some(_), NEGLIGIBLE_BYTES..) = (&gpus[..], self.job.home, bytes) else {
            return true;
        };
        let fits = |others: u64| {
            self.backend.free_memory(gpu).is_none_or(|free| free >= bytes.saturating_add(others))
        };
        if fits(promised) {
            return true;
        }
        // It waits for those that are there, and lets no more in.
        self.claim(gpus, bytes, true);
        fits(0) || self.backend.devices().iter().all(|device| device.total_global_mem < bytes)
    }
}
