//! Predicts a compiler's predefined macros. One that is missing here only costs another compile.

use super::standard_option;
use crate::module::Request;
use crate::source::Library;
use crate::target::Vendor;

pub struct Predefined<'a> {
    pub request: &'a Request,
    pub library: Library,
}

impl Predefined<'_> {
    pub fn value(&self, name: &str) -> Option<i128> {
        let target = &self.request.target;
        let vendor = target.vendor();
        let (is_amd, is_nvidia) = (vendor == Some(Vendor::Amd), vendor == Some(Vendor::Nvidia));
        let is_rtc = self.library == Library::StandIns;
        let is_nvrtc = is_nvidia && is_rtc;
        let (applies, value) = match name {
            "__cplusplus" => (true, self.standard()),
            "__HIPCC__" | "__HIP_DEVICE_COMPILE__" | "__LP64__" => (true, 1),
            "__global__" | "__device__" | "__host__" | "NULL" | "assert" => (true, 1),
            "__has_include" | "__has_include_next" | "__has_builtin" | "__has_attribute" => {
                (true, 1)
            }
            "__GNUC__" => (!is_nvrtc, 4),
            "__linux__" => (true, 1),
            "__linux" | "__unix__" | "__unix" => (!is_nvrtc, 1),
            "__x86_64__" => (!is_nvrtc && cfg!(target_arch = "x86_64"), 1),
            "__HIPCC_RTC__" => (is_rtc, 1),
            "__CUDACC_RTC__" => (is_nvrtc, 1),
            "__CUDACC__" | "__NVCC__" | "__HIP_PLATFORM_NVIDIA__" => (is_nvidia, 1),
            "__CUDACC_VER_MAJOR__" => (is_nvidia, 12),
            "CUDART_VERSION" | "CUDA_VERSION" => (is_nvidia, 12_000),
            "__CUDA_ARCH__" => {
                (is_nvidia, target.architecture().map_or(0, |it| i128::from(it.number) * 10))
            }
            "__HIP__" | "__HIP_PLATFORM_AMD__" | "__AMDGCN__" | "__AMDGPU__" | "__clang__" => {
                (is_amd, 1)
            }
            _ => (is_amd && name == format!("__{}__", target.processor()), 1),
        };
        applies.then_some(value)
    }

    fn standard(&self) -> i128 {
        match standard_option(self.request).and_then(|option| option.rsplit('+').next()) {
            Some("11") => 201_103,
            Some("14") => 201_402,
            Some("20" | "2a") => 202_002,
            Some("23" | "2b") => 202_302,
            _ => 201_703,
        }
    }
}
