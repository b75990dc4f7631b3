//! The CPU device's events. A timer is an event that also records when it was reached.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use crate::device::cpu::threads::SyncPoint;
use crate::device::{Error, ErrorKind};
use crate::os::lock;

/// When one recording of an event was reached.
pub type Time = Arc<OnceLock<Instant>>;

/// An event that was never recorded counts as reached, as in HIP. A clone is the same event.
#[derive(Clone)]
pub struct Event {
    pub(super) is_timer: bool,
    latest: Arc<Mutex<Option<(SyncPoint, Time)>>>,
}

impl Event {
    pub(super) fn new(is_timer: bool) -> Self {
        Self { is_timer, latest: Arc::default() }
    }

    pub(super) fn set(&self, point: SyncPoint, time: Time) {
        *lock(&self.latest) = Some((point, time));
    }

    pub(super) fn point(&self) -> Option<SyncPoint> {
        lock(&self.latest).as_ref().map(|(point, _)| point.clone())
    }

    pub(super) fn seconds_until(&self, other: &Self) -> Result<f64, Error> {
        let (from, to) = (self.time()?, other.time()?);
        Ok(to.duration_since(from).as_secs_f64() - from.duration_since(to).as_secs_f64())
    }

    fn time(&self) -> Result<Instant, Error> {
        let time = lock(&self.latest).as_ref().and_then(|(_, time)| time.get().copied());
        (time.filter(|_| self.is_timer)).ok_or_else(|| {
            Error::new(ErrorKind::Other, "only a timer that has been reached has a time")
        })
    }
}
