//! Gives checks what they read of a running case: buffers, files, times and coverage counts.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::counters::{self, Counts};
use super::{Fallible, Progress, Resources, contents, device_failure};
use crate::check::{Bytes, Store};
use crate::device::Device;
use crate::diagnostic::Diagnostic;
use crate::expr::{Measurement, Quantity};
use crate::os::input;
use crate::protocol::{Blessing, Variation};
use crate::scenario::BufferId;

pub struct CaseStore<'a, D: Device> {
    pub resources: &'a Resources<'a, D>,
    pub progress: &'a Progress<'a>,
    pub variation: &'a Variation,
    /// The coverage counts, which are read from the devices when a check first needs them.
    pub counts: OnceLock<Fallible<Counts>>,
}

impl<D: Device> Store for CaseStore<'_, D> {
    fn read(&self, buffer: BufferId, elements: Range<usize>) -> Fallible<Bytes<'_>> {
        let buffers = &self.resources.buffers;
        let read = contents::read(buffers, buffer, elements);
        Ok(Box::new(read.map_err(|error| buffers.failure(buffer, "reading", &error))?))
    }

    /// Reads a data file. When `--bless` reruns to confirm a new snapshot, that replaces its file.
    fn read_file(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        if let Some(Blessing::Confirm(proposed)) = &self.variation.blessing
            && let Some(snapshot) = proposed.iter().find(|snapshot| snapshot.path == path)
        {
            return Ok(snapshot.contents.clone());
        }
        input::read_plain(path, input::MAX_DATA_BYTES)
    }

    fn read_measurement(&self, measurement: &Measurement) -> Fallible<u64> {
        let Resources { plan, timers, .. } = self.resources;
        if let Quantity::Seconds(id) = &measurement.quantity {
            let length =
                timers.length_of(&plan.measurements.timings[&(id.clone(), measurement.device)]);
            let failed = |error| device_failure(&error, "reading a timer", Some(&measurement.span));
            return length.map(|length| length.as_secs_f64().to_bits()).map_err(failed);
        }
        let counts = self.counts.get_or_init(|| counters::read(self.resources, self.progress));
        let counts = counts.as_ref().map_err(Diagnostic::clone)?;
        let of_load = |load| counts.get(&load).map_or(&[][..], Vec::as_slice);
        plan.measurements.count(&plan.scenario, measurement, of_load)
    }
}
