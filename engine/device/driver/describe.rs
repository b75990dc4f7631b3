//! A physical device's facts.

use std::ffi::{c_int, c_uint};

use super::api::{Api, Attribute, Status};
use super::sys::{cuda::*, hip::*};
use super::vendor::Vendor;
use crate::device::DeviceFacts;

/// Describes one of `count` devices. On CUDA this creates no context.
pub fn describe(api: &Api, ordinal: c_int, count: c_int) -> Status<DeviceFacts> {
    let number = |hip: c_uint, cuda: c_uint| api.attribute(ordinal, Attribute { hip, cuda });
    // A runtime that predates a feature refuses the question.
    let flag = |hip, cuda| number(hip, cuda).is_ok_and(|value| value != 0);
    let host_native_atomics = number(
        hipDeviceAttributeHostNativeAtomicSupported,
        CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED,
    );
    let mut peers = Vec::new();
    for (index, peer) in (0..count).enumerate() {
        if peer != ordinal && api.can_access_peer(ordinal, peer)? {
            peers.push(index);
        }
    }
    let target = api.target(ordinal)?;
    Ok(DeviceFacts {
        name: api.device_name(ordinal)?,
        arch: target.split(':').next().unwrap_or_default().to_owned(),
        target,
        total_global_mem: api.total_memory(ordinal)? as u64,
        shared_mem_per_block: number(
            hipDeviceAttributeMaxSharedMemoryPerBlock,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
        )?
        .into(),
        multi_processor_count: number(
            hipDeviceAttributeMultiprocessorCount,
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        )?,
        clock_rate: number(hipDeviceAttributeClockRate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?,
        warp_size: number(hipDeviceAttributeWarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        max_threads_per_block: number(
            hipDeviceAttributeMaxThreadsPerBlock,
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        )?,
        max_threads_dim: [
            number(hipDeviceAttributeMaxBlockDimX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            number(hipDeviceAttributeMaxBlockDimY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            number(hipDeviceAttributeMaxBlockDimZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_grid_size: [
            number(hipDeviceAttributeMaxGridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            number(hipDeviceAttributeMaxGridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            number(hipDeviceAttributeMaxGridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        // HIP's printf calls the host through PCIe atomics. A runtime too old to say whether it
        // has them gets the benefit of the doubt, since without them the launch fails aloud.
        printf: api.vendor() == Vendor::Nvidia || !matches!(host_native_atomics, Ok(0)),
        managed_memory: flag(hipDeviceAttributeManagedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
        cooperative_launch: flag(
            hipDeviceAttributeCooperativeLaunch,
            CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
        ),
        host_native_atomics: matches!(host_native_atomics, Ok(1..)),
        peers,
        kernels: true,
        generic_targets: api.vendor() == Vendor::Nvidia,
        properties: crate::device::facts::in_order(&crate::device::PROPERTY_NAMES, []),
    })
}
