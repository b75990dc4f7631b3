//! Asks HIP or CUDA for a physical device's facts, properties and settings.

use std::ffi::{c_int, c_uint};

use super::api::{Api, Status};
use super::graph;
use super::sys::cuda::*;
use super::sys::hip::*;
use crate::device::facts::in_order;
use crate::device::{
    DeviceFacts, ErrorKind, Limit, PROPERTY_NAMES, Properties, Property, SETTING_NAMES,
};
use crate::target::{Target, Vendor};

const FIRST_HIP_WITH_GENERIC_TARGETS: [u32; 3] = [6, 4, 0];

#[rustfmt::skip]
const NUMBERS: [(&str, c_uint, c_uint); 12] = [
    ("major", hipDeviceAttributeComputeCapabilityMajor,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
    ("minor", hipDeviceAttributeComputeCapabilityMinor,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
    ("shared_mem_per_multiprocessor", hipDeviceAttributeSharedMemPerMultiprocessor,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    ("regs_per_block", hipDeviceAttributeMaxRegistersPerBlock,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
    ("memory_clock_rate", hipDeviceAttributeMemoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
    ("memory_bus_width", hipDeviceAttributeMemoryBusWidth,
        CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
    ("total_const_mem", hipDeviceAttributeTotalConstantMemory,
        CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
    ("l2_cache_size", hipDeviceAttributeL2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
    ("max_threads_per_multi_processor", hipDeviceAttributeMaxThreadsPerMultiProcessor,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
    ("pci_domain_id", hipDeviceAttributePciDomainID, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
    ("pci_bus_id", hipDeviceAttributePciBusId, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
    ("pci_device_id", hipDeviceAttributePciDeviceId, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
];

#[rustfmt::skip]
const FLAGS: [(&str, c_uint, c_uint); 5] = [
    ("concurrent_kernels", hipDeviceAttributeConcurrentKernels,
        CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS),
    ("cooperative_multi_device_launch", hipDeviceAttributeCooperativeMultiDeviceLaunch,
        CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH),
    ("pageable_memory_access", hipDeviceAttributePageableMemoryAccess,
        CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS),
    ("concurrent_managed_access", hipDeviceAttributeConcurrentManagedAccess,
        CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
    ("is_multi_gpu_board", hipDeviceAttributeIsMultiGpuBoard, CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD),
];

/// Describes one of `count` devices. On CUDA this creates no context.
pub fn describe(api: &Api, version: [u32; 3], ordinal: c_int, count: c_int) -> Status<DeviceFacts> {
    let number = |hip: c_uint, cuda: c_uint| api.attribute(ordinal, hip, cuda);
    // A runtime that is older than a feature refuses its attribute, which then counts as false.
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
    let target = Target::from(&*api.target(ordinal)?);
    Ok(DeviceFacts {
        name: api.device_name(ordinal)?,
        arch: target.processor().to_owned(),
        generic_targets: api.vendor() == Vendor::Nvidia
            || version >= FIRST_HIP_WITH_GENERIC_TARGETS && target.runs_generic_code(),
        properties: properties(api, ordinal, &target)?,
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
        // HIP's printf calls the host through PCIe atomics. A runtime too old to report those is
        // assumed to have them, since without them the launch fails with an error.
        printf: api.vendor() == Vendor::Nvidia || !matches!(host_native_atomics, Ok(0)),
        managed_memory: flag(hipDeviceAttributeManagedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
        cooperative_launch: flag(
            hipDeviceAttributeCooperativeLaunch,
            CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
        ),
        host_native_atomics: matches!(host_native_atomics, Ok(1..)),
        graphs: graph::is_supported(api, version),
        peers,
        kernels: true,
    })
}

fn properties(api: &Api, ordinal: c_int, target: &Target) -> Status<Properties> {
    let read = |hip, cuda| api.attribute(ordinal, hip, cuda);
    let mut known = Vec::new();
    for (name, hip, cuda) in NUMBERS {
        known.push((name, answer(read(hip, cuda), |value| Property::Number(value.into()))?));
    }
    for (name, hip, cuda) in FLAGS {
        known.push((name, answer(read(hip, cuda), |value| Property::Flag(value != 0))?));
    }
    if api.vendor() == Vendor::Amd {
        known.push(("gcn_arch_name", Property::Text(target.to_string())));
    }
    Ok(in_order(&PROPERTY_NAMES, known))
}

/// The settings of the current device.
pub fn settings(api: &Api) -> Status<Properties> {
    let limit = |limit| answer(api.limit(limit), |bytes| Property::Number(bytes as u64));
    let known = [
        ("flags", answer(api.device_flags(), |flags| Property::Number(flags.into()))?),
        ("cache_config", answer(api.cache_config(), Property::Text)?),
        ("shared_mem_config", answer(api.shared_memory_config(), Property::Text)?),
        ("limit_stack_size", limit(Limit::Stack)?),
        ("limit_printf_fifo_size", limit(Limit::PrintfBuffer)?),
        ("limit_malloc_heap_size", limit(Limit::Heap)?),
    ];
    Ok(in_order(&SETTING_NAMES, known))
}

/// Turns a query's result into a property. "Invalid value" means that the runtime lacks the query.
fn answer<T>(status: Status<T>, property: impl FnOnce(T) -> Property) -> Status<Property> {
    match status {
        Err(failure)
            if matches!(failure.kind(), ErrorKind::NotSupported | ErrorKind::InvalidValue) =>
        {
            Ok(Property::Unsupported)
        }
        status => status.map(property),
    }
}
