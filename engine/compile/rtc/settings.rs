//! What differs between the two compilers: headers, flags, and the files beside the library.

use crate::include::{intrinsics, numbers, warps};
use crate::module::Request;
use crate::target::Vendor;

/// All that is fixed for one compiler.
pub struct RtcSettings {
    pub vendor: Vendor,
    /// Comes before the user's source.
    pub prelude: &'static [&'static str],
    /// Headers that the compiler lacks, or has built in under no name.
    pub stand_ins: &'static [&'static [(&'static str, &'static str)]],
    pub flags: &'static [&'static str],
    target_flag: &'static str,
    /// How the names of the compiler's other libraries begin.
    pub companions: &'static [&'static str],
    /// How the names of the environment variables that it reads begin.
    pub variables: &'static [&'static str],
    /// Those of them that hold further flags.
    pub flag_variables: &'static [&'static str],
}

const INDICES: &str = include_str!("include/indices.h");
const COMMON: &str = include_str!("include/common.h");
const ASSERT: &str = include_str!("include/assert.h");
const BUILT_IN: &str = include_str!("include/built_in.h");

const STANDARD_HEADERS: &[(&str, &str)] = &[
    ("hip/hip_runtime.h", BUILT_IN),
    ("hip/hip_runtime_api.h", BUILT_IN),
    ("hip/hip_math_constants.h", intrinsics::HIP_CONSTANTS),
    ("math_constants.h", intrinsics::CUDA_CONSTANTS),
    ("assert.h", ASSERT),
    ("cassert", ASSERT),
    ("stddef.h", BUILT_IN),
    ("cstddef", BUILT_IN),
    ("stdint.h", BUILT_IN),
    ("cstdint", BUILT_IN),
    ("stdio.h", BUILT_IN),
    ("cstdio", BUILT_IN),
];

pub static HIPRTC: RtcSettings = RtcSettings {
    vendor: Vendor::Amd,
    prelude: &[
        include_str!("include/hiprtc.h"),
        INDICES,
        COMMON,
        ASSERT,
        intrinsics::ON_HIP,
        warps::ON_HIP,
    ],
    stand_ins: &[
        STANDARD_HEADERS,
        &[("hip/hip_cooperative_groups.h", BUILT_IN)],
        &warps::GROUPS_ON_HIP,
    ],
    flags: &[],
    target_flag: "--offload-arch=",
    companions: &["libhiprtc-builtins.so", "libamd_comgr.so", "libclang-cpp.so", "libLLVM"],
    variables: &["HIPRTC_", "AMD_COMGR_", "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH"],
    flag_variables: &["HIPRTC_COMPILE_OPTIONS_APPEND", "AMD_COMGR_DRIVER_OPTIONS_APPEND"],
};

pub static NVRTC: RtcSettings = RtcSettings {
    vendor: Vendor::Nvidia,
    prelude: &[
        include_str!("include/nvrtc.h"),
        include_str!("include/cuda.h"),
        include_str!("include/nvrtc_printf.h"),
        numbers::OPERATORS,
        INDICES,
        COMMON,
        ASSERT,
        intrinsics::ON_CUDA,
        warps::ON_CUDA,
    ],
    stand_ins: &[
        STANDARD_HEADERS,
        &[
            ("cuda_runtime.h", BUILT_IN),
            ("hip/hip_cooperative_groups.h", include_str!("include/nvrtc_groups.h")),
        ],
    ],
    // HIP lets kernels call unmarked `constexpr` functions, and has 128-bit integers.
    flags: &["--device-as-default-execution-space", "--device-int128"],
    target_flag: "--gpu-architecture=",
    companions: &["libnvrtc-builtins.so"],
    variables: &["NVRTC_"],
    flag_variables: &["NVRTC_APPEND_FLAGS"],
};

impl RtcSettings {
    pub fn headers(&self) -> Vec<(&'static str, &'static str)> {
        [self.stand_ins.concat(), numbers::stand_ins(self.vendor)].concat()
    }

    pub fn options(&self, request: &Request) -> Vec<String> {
        let mut options = vec![format!("{}{}", self.target_flag, request.target)];
        options.extend(self.flags.iter().map(|&flag| flag.to_owned()));
        let is_standard = |option: &String| option.trim_start_matches('-').starts_with("std");
        if !request.options.iter().any(is_standard) {
            options.push("-std=c++17".to_owned());
        }
        let beside = request.source.path.parent().into_iter();
        let folders = beside.chain(request.include_dirs.iter().map(AsRef::as_ref));
        options.extend(folders.map(|folder| format!("-I{}", folder.display())));
        options.extend(request.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        options.extend(request.options.iter().cloned());
        options
    }
}
