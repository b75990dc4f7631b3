//! All that a check may look at in mid-run or at the end.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::counters::Counts;
use super::failure;
use super::session::Session;
use crate::check::{Bytes, Store};
use crate::device::Backend;
use crate::diagnostic::Diagnostic;
use crate::expr::{Gauge, Quantity};
use crate::protocol::Blessing;
use crate::scenario::BufferId;
use crate::worker::read_plain_file;

pub struct Readings<'a, B: Backend> {
    session: &'a Session<'a, B>,
    /// Read when a gauge first needs them.
    counts: OnceLock<Result<Counts, Diagnostic>>,
}

impl<'a, B: Backend> Readings<'a, B> {
    pub fn new(session: &'a Session<'a, B>) -> Self {
        Self { session, counts: OnceLock::new() }
    }

    pub fn with_counts(session: &'a Session<'a, B>, counts: Counts) -> Self {
        Self { session, counts: OnceLock::from(Ok(counts)) }
    }
}

impl<B: Backend> Store for Readings<'_, B> {
    fn read(&self, buffer: BufferId, elements: Range<usize>) -> Result<Bytes<'_>, Diagnostic> {
        self.session.buffers.read(buffer, elements)
    }

    fn read_file(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        if let Some(Blessing::Confirm(proposed)) = &self.session.job.variation.blessing
            && let Some(snapshot) = proposed.iter().find(|snapshot| snapshot.path == path)
        {
            return Ok(snapshot.contents.clone());
        }
        read_plain_file(path)
    }

    fn read_gauge(&self, gauge: &Gauge) -> Result<u64, Diagnostic> {
        let Session { plan, timers, .. } = self.session;
        if let Quantity::Seconds(id) = &gauge.quantity {
            let length = timers.length_of(&plan.gauges.timings[&(id.clone(), gauge.device)]);
            let failed = |error| failure(&error, "reading a timer", Some(&gauge.span));
            return length.map(|length| length.as_secs_f64().to_bits()).map_err(failed);
        }
        let counts = self.counts.get_or_init(|| self.session.read_counts());
        let counts = counts.as_ref().map_err(Diagnostic::clone)?;
        plan.gauges
            .count(&plan.scenario, gauge, |load| counts.get(&load).map_or(&[], Vec::as_slice))
    }
}
