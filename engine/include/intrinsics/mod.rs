//! The maths, intrinsics and atomics that a GPU's compiler lacks, since only the other vendor has
//! them. Most of the text is the CPU device's own.

#[cfg(test)]
mod tests;

macro_rules! portable {
    ($name:literal) => {
        include_str!(concat!("../../compile/host/include/hipscen/portable/", $name))
    };
}

/// For hiprtc and hipcc.
pub const ON_HIP: &str = concat!(
    portable!("numbers.h"),
    portable!("from_cuda.h"),
    portable!("packed.h"),
    portable!("rounding.h"),
    include_str!("on_hip.h"),
);

/// For NVRTC and nvcc.
pub const ON_CUDA: &str = concat!(
    portable!("numbers.h"),
    include_str!("on_cuda.h"),
    portable!("from_hip.h"),
    portable!("ordered.h"),
);

/// For a clang that has none of the vendor's headers. It leaves out arithmetic in a given rounding
/// mode, since for NVIDIA's GPUs clang would fuse it.
pub const ON_BARE_CLANG: &str = concat!(
    portable!("numbers.h"),
    portable!("from_cuda.h"),
    portable!("from_hip.h"),
    portable!("conversions.h"),
    portable!("integers.h"),
    portable!("packed.h"),
    include_str!("on_bare_nvidia.h"),
);

/// `<hip/hip_math_constants.h>`.
pub const HIP_CONSTANTS: &str = include_str!("../../compile/host/include/hip/hip_math_constants.h");

/// `<math_constants.h>`.
pub const CUDA_CONSTANTS: &str = include_str!("../../compile/host/include/math_constants.h");
