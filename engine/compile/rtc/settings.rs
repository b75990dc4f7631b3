//! What differs between the two compilers: headers, flags, and the files beside the library.

use crate::module::Request;
use crate::source::standard_option;
use crate::target::Vendor;

/// All that is fixed for one compiler.
pub struct RtcSettings {
    pub vendor: Vendor,
    pub name: &'static str,
    pub flags: &'static [&'static str],
    target_flag: &'static str,
    /// How the names of the compiler's other libraries begin.
    pub library_prefixes: &'static [&'static str],
    /// How the names of the environment variables that it reads begin.
    pub variable_prefixes: &'static [&'static str],
    /// Those of them that hold further flags.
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
    // HIP lets kernels call unmarked `constexpr` functions, and has 128-bit integers.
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
