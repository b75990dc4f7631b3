//! The text that gives each offline compiler HIP's device language.

use super::locate::{Driver, Installation};
use crate::compile::profile;
use crate::include::{intrinsics, numbers, warps};
use crate::module::{CompileError, signature};
use crate::source::Prepared;
use crate::target::Vendor;

const BUILT_IN: &str = include_str!("../rtc/include/built_in.h");
const INDICES: &str = include_str!("../rtc/include/indices.h");
const CUDA: &str = include_str!("../rtc/include/cuda.h");
const COUNTED_PRINTF: &str = include_str!("../rtc/include/nvrtc_printf.h");
const BARE: &str = include_str!("include/bare.h");
const HIP_CONSTANTS: (&str, &str) = ("include/hip/hip_math_constants.h", intrinsics::HIP_CONSTANTS);
const CUDA_CONSTANTS: (&str, &str) = ("include/math_constants.h", intrinsics::CUDA_CONSTANTS);

const BARE_HEADERS: &[(&str, &str)] = &[
    ("include/hip/hip_runtime.h", BUILT_IN),
    ("include/hip/hip_runtime_api.h", BUILT_IN),
    HIP_CONSTANTS,
    CUDA_CONSTANTS,
];

pub const ROCM_HEADERS: &[(&str, &str)] = &[
    CUDA_CONSTANTS,
    ("include/cooperative_groups.h", warps::GROUPS),
    ("include/cooperative_groups/memcpy_async.h", warps::COPY),
    ("include/cooperative_groups/reduce.h", warps::REDUCE),
    ("include/cooperative_groups/scan.h", warps::SCAN),
];

pub const NVCC_HEADERS: &[(&str, &str)] = &[
    ("include/hip/hip_runtime.h", BUILT_IN),
    ("include/hip/hip_runtime_api.h", BUILT_IN),
    HIP_CONSTANTS,
    ("include/hip/hip_cooperative_groups.h", include_str!("../rtc/include/nvrtc_groups.h")),
];

/// Those of HIP's headers that the installation lacks: their paths and texts.
pub fn headers(installation: &Installation) -> Vec<(&'static str, &'static str)> {
    let runtime = match installation.driver {
        Driver::Nvcc => NVCC_HEADERS,
        _ if installation.is_bare() => BARE_HEADERS,
        _ => ROCM_HEADERS,
    };
    let vendor = (!installation.is_bare()).then_some(installation.vendor);
    [runtime, &numbers::headers(vendor)].concat()
}

pub fn prelude(installation: &Installation) -> String {
    let libraries = u8::from(installation.device_libraries.is_some());
    let libraries = format!("#define HIPSCEN_DEVICE_LIBRARIES {libraries}\n");
    match (installation.vendor, installation.is_bare()) {
        (Vendor::Amd, false) => {
            [include_str!("include/rocm.h"), intrinsics::ON_HIP, warps::ON_HIP].concat()
        }
        (Vendor::Amd, true) => [
            &libraries,
            include_str!("include/bare_amd.h"),
            BARE,
            INDICES,
            warps::ON_HIP,
            intrinsics::ON_BARE_CLANG,
        ]
        .concat(),
        (Vendor::Nvidia, false) => [
            include_str!("include/nvcc.h"),
            numbers::OPERATORS,
            CUDA,
            COUNTED_PRINTF,
            INDICES,
            intrinsics::ON_CUDA,
            warps::ON_CUDA,
        ]
        .concat(),
        (Vendor::Nvidia, true) => [
            include_str!("include/bare_nvidia.h"),
            BARE,
            CUDA,
            COUNTED_PRINTF,
            INDICES,
            warps::ON_CUDA,
            intrinsics::ON_BARE_CLANG,
        ]
        .concat(),
    }
}

/// The whole text to compile. It holds the defines, since nvcc splits a `-D` at each comma.
pub fn unit(installation: &Installation, prepared: &Prepared) -> Result<String, CompileError> {
    let request = &prepared.request;
    let mut text = profile::system_marker(request).to_owned();
    for (name, value) in &request.defines {
        // As with `-D`, a line break ends it. The blank line ends a trailing backslash.
        let definition = format!("{name} {value}");
        let line = definition.split(['\n', '\r']).next().unwrap_or_default();
        text += &format!("#define {line}\n\n");
    }
    if installation.vendor == Vendor::Nvidia || request.source.dialect().has_cuda_vectors() {
        text += &format!("#define {}\n", numbers::CUDA_VECTORS);
    }
    let unit = signature::translation_unit(request, |index, address| {
        format!("__device__ auto {} = {address};", signature::pointer(index))
    })?;
    let unit = match (installation.vendor, installation.is_bare()) {
        (Vendor::Amd, false) => numbers::prefer_own_operators(&unit).into_owned(),
        _ => unit,
    };
    Ok(text + &prelude(installation) + &prepared.preamble + &unit)
}
