//! The names and usual folders of each vendor's runtime and compiler libraries.

use super::library::Search;
use crate::target::Vendor;

impl Search {
    pub fn runtime(vendor: Vendor) -> Search {
        match vendor {
            Vendor::Amd => Search {
                stem: "libamdhip64",
                variable: "HIPSCEN_HIP_LIBRARY",
                install: "install ROCm 5.2 or later and set ROCM_PATH",
                ..ROCM
            },
            Vendor::Nvidia => Search {
                stem: "libcuda",
                variable: "HIPSCEN_CUDA_LIBRARY",
                install: "install NVIDIA's driver",
                root_variables: &[],
                usual_roots: &["/usr/local/nvidia", "/usr/lib/wsl"],
                majors: 1..=1,
            },
        }
    }

    /// Where to look for hiprtc or NVRTC. An NVRTC newer than the driver's major version,
    /// `runtime_major`, is ruled out, since the driver would refuse its code.
    pub fn compiler(vendor: Vendor, runtime_major: Option<u32>) -> Search {
        match vendor {
            Vendor::Amd => Search {
                stem: "libhiprtc",
                variable: "HIPSCEN_HIPRTC_LIBRARY",
                install: "install ROCm's hiprtc and set ROCM_PATH",
                ..ROCM
            },
            Vendor::Nvidia => Search {
                stem: "libnvrtc",
                variable: "HIPSCEN_NVRTC_LIBRARY",
                install: "install a CUDA toolkit no newer than the driver and set CUDA_HOME",
                root_variables: &["CUDA_HOME", "CUDA_PATH"],
                usual_roots: &["/usr/local/cuda", "/opt/cuda"],
                majors: 11..=runtime_major.unwrap_or(u32::MAX),
            },
        }
    }
}

const ROCM: Search = Search {
    stem: "",
    variable: "",
    install: "",
    root_variables: &["ROCM_PATH", "HIP_PATH"],
    usual_roots: &["/opt/rocm"],
    majors: 5..=u32::MAX,
};
