//! Coverage counters, from the devices that ran a kernel.

use std::collections::{BTreeMap, BTreeSet};

use super::buffers::transfer_now;
use super::failure;
use super::profiles::{self, DeviceProfile};
use super::session::Session;
use crate::device::{
    Address, Backend, Device, Error, Launch, MemoryKind, Place, StreamKind, Transfer,
};
use crate::diagnostic::Diagnostic;
use crate::llvm_profile::Coverage;
use crate::module::Counters;
use crate::protocol::Message;
use crate::scenario::Op;

/// By load. One that is not here has counted nothing.
pub type Counts = BTreeMap<usize, Vec<u64>>;

impl<B: Backend> Session<'_, B> {
    fn counters_of(&self, load: usize) -> Option<&Counters> {
        self.images[self.plan.scenario.loads[load].unit].counters.as_ref()
    }

    /// The counts so far. The devices must be idle, and those that ran nothing are left alone.
    pub fn read_counts(&self) -> Result<Counts, Diagnostic> {
        let scenario = &self.plan.scenario;
        if self.plan.gauges.mappings.iter().all(Option::is_none) {
            return Ok(Counts::new());
        }
        let submitted = self.plan.order.iter().filter(|&&node| self.progress.is_submitted(node));
        let launched: BTreeSet<usize> = submitted
            .filter_map(|&node| match &self.plan.action(node).op {
                Op::Launch(launch) => Some(launch.load),
                _ => None,
            })
            .collect();
        let mut counts = Counts::new();
        for load in launched {
            let unit = &scenario.units[scenario.loads[load].unit];
            let doing = format!("reading the counters of `{}`", unit.name);
            let read = self.drain(load).map_err(|e| failure(&e, &doing, Some(&unit.span)))?;
            // A launch that the runtime refused has run nothing.
            if read.iter().any(|&count| count != 0) {
                counts.insert(load, read);
            }
        }
        Ok(counts)
    }

    fn drain(&self, load: usize) -> Result<Vec<u64>, Error> {
        let (Some(counters), Ok(loaded)) = (self.counters_of(load), &self.loads[load]) else {
            return Ok(Vec::new());
        };
        let index = self.plan.scenario.loads[load].device;
        let (device, mut counts) = (&self.devices[&index], vec![0u64; counters.len]);
        let bytes = size_of_val(&*counts);
        let reader = device.function(&loaded.module, &counters.reader)?;
        let stream = device.stream(StreamKind::NonBlocking)?;
        let address = device.allocate(MemoryKind::Device, bytes.max(1))?;
        let launch = Launch::single(std::slice::from_ref(&address), usize::MAX);
        let from = (Place::Device(self.plan.scenario.ordinals[index]), address);
        let to = (Place::Host, counts.as_mut_ptr() as Address);
        // SAFETY: the reader takes one pointer and writes `len` words there, which both sides have
        // room for. Each call is complete before the next.
        unsafe {
            device.launch(&reader, &launch, &stream)?;
            device.synchronize_stream(&stream)?;
            transfer_now(device, &Transfer { from, to, bytes })?;
            device.free(MemoryKind::Device, address)?;
        }
        Ok(counts)
    }

    /// Sends the case's coverage, and writes its profiles. It is called once.
    pub fn publish_counts(&self, counts: &Counts) {
        let (scenario, job) = (&self.plan.scenario, self.job);
        let mut coverage = None::<Coverage>;
        let mut profiles: BTreeMap<usize, DeviceProfile> = BTreeMap::new();
        for (index, load) in scenario.loads.iter().enumerate() {
            let counted = counts.get(&index).map(Vec::as_slice);
            if let Some(mapping) =
                self.plan.gauges.mappings[load.unit].as_ref().filter(|_| job.coverage)
            {
                coverage.get_or_insert_default().add(mapping, counted.unwrap_or_default());
            }
            if let (Some(counters), Some(counted)) = (self.counters_of(index), counted) {
                let arch = &self.backend.devices()[scenario.ordinals[load.device]].arch;
                let empty = DeviceProfile { device: load.device, arch, modules: Vec::new() };
                let module = (scenario.units[load.unit].name.as_str(), counters, counted);
                profiles.entry(load.device).or_insert(empty).modules.push(module);
            }
        }
        coverage.into_iter().for_each(|coverage| self.uplink.send(&Message::Coverage(coverage)));
        if scenario.writes_profiles {
            let profiles = Vec::from_iter(profiles.into_values());
            let written = profiles::write(&profiles, &job.scratch, job.variation.is_repeated);
            written.unwrap_or_else(|finding| self.uplink.report(finding));
        }
    }
}
