//! The flags, libraries and environment variables of hiprtc and of NVRTC.

use crate::module::Request;
use crate::source::standard_option;
use crate::target::Vendor;

pub struct RtcSettings {
    pub vendor: Vendor,
    pub name: &'static str,
    pub flags: &'static [&'static str],
    target_flag: &'static str,
    /// The prefixes of the libraries beside the compiler's own that are part of it.
    pub library_prefixes: &'static [&'static str],
    /// The prefixes of the environment variables that the compiler reads.
    pub variable_prefixes: &'static [&'static str],
    /// The environment variables that hold further flags.
    pub flag_variables: &'static [&'static str],
}

pub static HIPRTC: RtcSettings = RtcSettings {
    vendor: Vendor::Amd,
    name: "hiprtc",
    flags: &[],
    target_flag: "--offload-arch=",
    library_prefixes: &["libhiprtc-builtins.so", "libamd_comgr.so", "libclang-cpp.so", "libLLVM"],
    variable_prefixes: &["HIPRTC_", "AMD_COMGR_", "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH"],
    flag_variables: &["HIPRTC_COMPILE_OPTIONS_APPEND", "AMD_COMGR_DRIVER_OPTIONS_APPEND"],
};

pub static NVRTC: RtcSettings = RtcSettings {
    vendor: Vendor::Nvidia,
    name: "NVRTC",
    // As in HIP, kernels may call `constexpr` functions and use 128-bit integers.
    flags: &["--device-as-default-execution-space", "--device-int128"],
    target_flag: "--gpu-architecture=",
    library_prefixes: &["libnvrtc-builtins.so"],
    variable_prefixes: &["NVRTC_"],
    flag_variables: &["NVRTC_APPEND_FLAGS"],
};

impl RtcSettings {
    pub fn options(&self, request: &Request) -> Vec<String> {
        let mut options = vec![format!("{}{}", self.target_flag, request.target)];
        options.extend(self.flags.iter().map(|&flag| flag.to_owned()));
        options.extend(standard_option(request).is_none().then(|| "-std=c++17".to_owned()));
        let beside = request.source.path.parent().into_iter();
        let folders = beside.chain(request.include_dirs.iter().map(AsRef::as_ref));
        options.extend(folders.map(|folder| format!("-I{}", folder.display())));
        options.extend(request.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        options.extend(request.options.iter().cloned());
        options
    }
}
