//! What differs between a case that is exported as a HIP program and one exported as CUDA.

use crate::target::Vendor;

pub struct Toolkit {
    pub vendor: Vendor,
    /// The prefix of the runtime API's names, `hip` or `cuda`, which is also the backend's name.
    pub api: &'static str,
    pub runtime_header: &'static str,
    /// The program's file name in the build command.
    pub file: &'static str,
    pub compiler: &'static str,
    /// Options for the host code, which runs the checks: integers wrap, and float operations are
    /// neither fused nor approximated, whatever options the kernels have.
    pub host_options: &'static str,
    /// The target to assume when the case was planned for another vendor's GPU or for the CPU.
    pub typical_target: &'static str,
    /// Whether a kernel's `printf` goes through a buffer that drops lines when it is full.
    pub has_printf_buffer: bool,
}

impl Toolkit {
    pub fn of(vendor: Vendor) -> Self {
        match vendor {
            Vendor::Amd => Self {
                vendor,
                api: "hip",
                runtime_header: "hip/hip_runtime.h",
                file: "case.hip",
                compiler: "hipcc",
                host_options: "-Xarch_host -fno-fast-math -Xarch_host -fwrapv \
                    -Xarch_host -ffp-contract=off",
                typical_target: "gfx942",
                has_printf_buffer: false,
            },
            Vendor::Nvidia => Self {
                vendor,
                api: "cuda",
                runtime_header: "cuda_runtime.h",
                file: "case.cu",
                compiler: "nvcc -arch=native -O1 --expt-relaxed-constexpr",
                host_options: "-Xcompiler=-fno-fast-math,-fwrapv,-ffp-contract=off",
                typical_target: "sm_90",
                has_printf_buffer: true,
            },
        }
    }
}
