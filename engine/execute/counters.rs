//! Reads coverage counters from the devices, and publishes them as coverage and as profiles.

use std::collections::{BTreeMap, BTreeSet};

use super::buffers::transfer_now;
use super::profiles::{self, DeviceProfile};
use super::{Fallible, PlannedCase, Progress, Resources, device_failure};
use crate::device::{Backend, Device, Error, Launch, MemoryKind, Place, StreamKind, Transfer};
use crate::llvm_profile::Coverage;
use crate::protocol::Message;
use crate::scenario::Op;

/// The counters of each load (a module on one device), by index. A load with only zeros is omitted.
pub type Counts = BTreeMap<usize, Vec<u64>>;

/// Reads the counts so far of each module that has had a kernel launched. The devices must be idle.
pub fn read(resources: &Resources<impl Device>, progress: &Progress) -> Fallible<Counts> {
    let (plan, mut counts) = (resources.plan, Counts::new());
    if plan.measurements.mappings.iter().all(Option::is_none) {
        return Ok(counts);
    }
    let submitted = plan.order.iter().filter(|&&node| progress.is_submitted(node));
    let launched = submitted.filter_map(|&node| {
        if let Op::Launch(launch) = &plan.action(node).op { Some(launch.load) } else { None }
    });
    for load in BTreeSet::from_iter(launched) {
        let unit = &plan.scenario.units[plan.scenario.loads[load].unit];
        let doing = format!("reading the counters of `{}`", unit.name);
        let failed = |error| device_failure(&error, &doing, Some(&unit.span));
        let read = download(resources, load).map_err(failed)?;
        // All are zero if the runtime refused the launch.
        if read.iter().any(|&count| count != 0) {
            counts.insert(load, read);
        }
    }
    Ok(counts)
}

/// Launches the kernel that an instrumented module has for copying out its counters.
fn download(resources: &Resources<impl Device>, load: usize) -> Result<Vec<u64>, Error> {
    let Resources { plan, devices, modules, .. } = resources;
    let (Some(counters), Ok(module)) = (&modules.image(load).counters, modules.module(load)) else {
        return Ok(Vec::new());
    };
    let index = plan.scenario.loads[load].device;
    let (device, mut counts) = (&devices[&index], vec![0u64; counters.len]);
    let bytes = size_of_val(&*counts);
    let reader = device.function(module, &counters.reader)?;
    let stream = device.stream(StreamKind::NonBlocking)?;
    let address = device.allocate(MemoryKind::Device, bytes.max(1))?;
    let launch = Launch::single(std::slice::from_ref(&address), usize::MAX);
    let from = (Place::Device(plan.scenario.ordinals[index]), address);
    let to = (Place::Host, counts.as_mut_ptr() as u64);
    // SAFETY: the reader takes one pointer, and writes `len` words there. The allocation and
    // `counts` both hold that many. Each call is complete before the next, with the module loaded.
    unsafe {
        device.launch(&reader, &launch, &stream)?;
        device.synchronize_stream(&stream)?;
        transfer_now(device, &Transfer { from, to, bytes })?;
        device.free(MemoryKind::Device, address)?;
    }
    Ok(counts)
}

/// Sends the case's coverage, and writes its profiles. A second call would count everything twice.
pub fn publish(case: &PlannedCase<impl Backend>, counts: &Counts) {
    let PlannedCase { job, plan, images, backend, link, .. } = *case;
    let (scenario, mut coverage) = (&plan.scenario, None::<Coverage>);
    let mut profiles: BTreeMap<usize, DeviceProfile> = BTreeMap::new();
    for (index, load) in scenario.loads.iter().enumerate() {
        let counted = counts.get(&index).map(Vec::as_slice);
        if let Some(mapping) =
            plan.measurements.mappings[load.unit].as_ref().filter(|_| job.options.coverage)
        {
            coverage.get_or_insert_default().add(mapping, counted.unwrap_or_default());
        }
        if let (Some(counters), Some(counted)) = (&images[load.unit].counters, counted) {
            let arch = &backend.devices()[scenario.ordinals[load.device]].arch;
            let empty = DeviceProfile { device: load.device, arch, modules: Vec::new() };
            let module = (scenario.units[load.unit].name.as_str(), counters, counted);
            profiles.entry(load.device).or_insert(empty).modules.push(module);
        }
    }
    coverage.into_iter().for_each(|coverage| link.send(&Message::Coverage(coverage)));
    if scenario.writes_profiles {
        let profiles = Vec::from_iter(profiles.into_values());
        link.report_all(profiles::write(&profiles, &job.scratch, job.variation.is_repeated).err());
    }
}
