//! Fills in `DeviceFacts` (name, target, limits and features) for each of liboffload's devices.

use super::api::{Api, DeviceHandle, Plugin};
use super::sys::*;
use crate::device::facts::{host_memory_bytes, in_order};
use crate::device::gpu::GpuBackend;
use crate::device::{Backend, DeviceFacts, Error, ErrorKind, PROPERTY_NAMES, Property};

const KHZ_IN_MHZ: u32 = 1000;

pub fn gpus(
    api: &Api,
    plugin: Plugin,
    devices: &[DeviceHandle],
) -> Result<Vec<DeviceFacts>, Error> {
    let all = devices.iter().map(|&device| reported(api, device));
    let mut all = all.collect::<Result<Vec<_>, _>>()?;
    match plugin {
        Plugin::Cuda => ask_cuda(&mut all)?,
        Plugin::Amdgpu => {
            for (facts, &device) in all.iter_mut().zip(devices) {
                runs_kernels(facts, &api.text(device, OL_DEVICE_INFO_NAME)?);
            }
        }
        Plugin::Other => {}
    }
    Ok(all)
}

pub fn host(api: &Api, device: DeviceHandle) -> Result<DeviceFacts, Error> {
    let reported = reported(api, device)?;
    Ok(DeviceFacts {
        arch: "host".to_owned(),
        target: "host".into(),
        total_global_mem: host_memory_bytes() as u64,
        // The library's clock rates for this device are placeholders.
        clock_rate: 0,
        properties: in_order(&PROPERTY_NAMES, []),
        ..reported
    })
}

/// The facts that liboffload itself reports. They lack the target that kernels are compiled for.
fn reported(api: &Api, device: DeviceHandle) -> Result<DeviceFacts, Error> {
    let khz =
        |property| Ok::<_, Error>(api.number::<u32>(device, property)?.saturating_mul(KHZ_IN_MHZ));
    let memory_clock_rate = khz(OL_DEVICE_INFO_MEMORY_CLOCK_RATE)
        .map_or(Property::Unsupported, |rate| Property::Number(rate.into()));
    Ok(DeviceFacts {
        name: api.text(device, OL_DEVICE_INFO_PRODUCT_NAME)?,
        arch: "unknown".to_owned(),
        target: "unknown".into(),
        total_global_mem: api.number(device, OL_DEVICE_INFO_GLOBAL_MEM_SIZE)?,
        shared_mem_per_block: api.number(device, OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE)?,
        multi_processor_count: api.number(device, OL_DEVICE_INFO_NUM_COMPUTE_UNITS)?,
        clock_rate: khz(OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY)?,
        warp_size: 1,
        max_threads_per_block: api.number(device, OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE)?,
        max_threads_dim: api.number(device, OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION)?,
        max_grid_size: api.number(device, OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION)?,
        kernels: false,
        generic_targets: false,
        graphs: false,
        // CUDA's printf buffer silently drops lines when full, and liboffload cannot enlarge it.
        // HIP's printf needs a service on the host that only HIP's runtime gives.
        printf: false,
        managed_memory: true,
        cooperative_launch: false,
        host_native_atomics: false,
        peers: Vec::new(),
        properties: in_order(&PROPERTY_NAMES, [("memory_clock_rate", memory_clock_rate)]),
    })
}

fn runs_kernels(facts: &mut DeviceFacts, arch: &str) {
    (facts.arch, facts.target) = (arch.to_owned(), arch.into());
    (facts.kernels, facts.warp_size) = (true, facts.target.warp_size().unwrap_or(32));
}

/// Asks the CUDA driver for each GPU's architecture, which the plugin does not report.
fn ask_cuda(all: &mut [DeviceFacts]) -> Result<(), Error> {
    let failed = |why: &str| {
        Error::new(ErrorKind::Other, format!("the GPUs' architecture is unknown, since {why}"))
    };
    let driver = GpuBackend::cuda().map_err(|why| failed(&why.reason))?;
    if !all.iter().map(|gpu| &gpu.name).eq(driver.devices().iter().map(|gpu| &gpu.name)) {
        return Err(failed("the CUDA driver lists other GPUs than the plugin does"));
    }
    for (facts, known) in all.iter_mut().zip(driver.devices()) {
        runs_kernels(facts, &known.arch);
        facts.managed_memory = known.managed_memory;
        facts.host_native_atomics = known.host_native_atomics;
    }
    Ok(())
}
