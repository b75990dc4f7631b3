//! Shares GPUs among the cases that run at once. Workers' claims (requests to use GPUs) are granted
//! in the order of arrival, so a case that needs every GPU is never starved.

use std::cell::RefCell;
use std::sync::PoisonError;
use std::time::Duration;

use super::Gpus;
use crate::os::lock;
use crate::protocol::Claim;
use crate::supervisor::process::WorkerStop;

/// How often a thread that waits for GPUs checks for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

pub struct QueuedClaim {
    /// The index of the slot (a thread that runs one case at a time) whose case made the claim.
    slot: usize,
    claim: Claim,
}

/// One case's hold on GPUs, which ends when this is dropped.
pub struct Lease<'a> {
    gpus: &'a Gpus<'a>,
    slot: usize,
    /// The GPUs of the case's latest claim.
    pub asked: RefCell<Vec<usize>>,
}

impl<'a> Lease<'a> {
    pub fn new(gpus: &'a Gpus<'a>, slot: usize) -> Self {
        Self { gpus, slot, asked: RefCell::default() }
    }

    /// Releases the previous claim, and waits until `claim` is granted. `seen` has the run's number
    /// for each of the worker's GPUs. Gives the bytes that earlier claims on those GPUs may take.
    pub fn claim(&self, mut claim: Claim, seen: &[usize]) -> Result<u64, WorkerStop> {
        self.release();
        let mut state = lock(&self.gpus.state);
        match claim.gpus.iter().map(|&ordinal| seen.get(ordinal).copied()).collect() {
            Some(gpus) => claim.gpus = gpus,
            None => (claim.gpus, claim.is_exclusive) = (state.usable.clone(), true),
        }
        self.asked.replace(claim.gpus.clone());
        state.queue.push(QueuedClaim { slot: self.slot, claim: claim.clone() });
        loop {
            if self.gpus.interrupt.is_raised() {
                return Err(WorkerStop::Interrupted);
            } else if !claim.gpus.iter().all(|gpu| state.usable.contains(gpu)) {
                return Err(WorkerStop::Displaced);
            }
            let earlier = state.queue.iter().take_while(|request| request.slot != self.slot);
            if let Some(promised) = admit(&claim, earlier.map(|request| &request.claim)) {
                return Ok(promised);
            }
            let waited = self.gpus.changed.wait_timeout(state, POLL_INTERVAL);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn release(&self) {
        if !self.asked.borrow().is_empty() {
            lock(&self.gpus.state).queue.retain(|request| request.slot != self.slot);
            self.gpus.changed.notify_all();
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

/// The total bytes of the earlier claims that share a GPU with `claim`, or `None` if it must wait.
fn admit<'a>(claim: &Claim, earlier: impl Iterator<Item = &'a Claim>) -> Option<u64> {
    let mut neighbours =
        earlier.filter(|other| other.gpus.iter().any(|gpu| claim.gpus.contains(gpu)));
    neighbours.try_fold(0, |bytes: u64, other| {
        (!claim.is_exclusive && !other.is_exclusive).then(|| bytes.saturating_add(other.bytes))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_waits_only_for_earlier_claims_that_it_cannot_share_a_gpu_with() {
        let claim = |gpus: &[usize], bytes, is_exclusive| Claim {
            gpus: gpus.to_vec(),
            bytes,
            is_exclusive,
        };
        let earlier = [claim(&[0], 5, false), claim(&[0], 2, false), claim(&[1, 2], 9, true)];
        for (asked, answer) in [
            (claim(&[0], 1, false), Some(7)),
            (claim(&[0], 1, true), None),
            (claim(&[2], 1, false), None),
            (claim(&[3, 4], 1, true), Some(0)),
        ] {
            assert_eq!(admit(&asked, earlier.iter()), answer, "{asked:?}");
        }
    }
}
