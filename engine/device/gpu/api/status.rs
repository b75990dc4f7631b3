//! Turns HIP's and CUDA's status codes into errors, and sorts them into the portable kinds.

use std::borrow::Cow;
use std::ffi::{CStr, c_uint};

use super::{Api, cuda, hip};
use crate::device::{Error, ErrorKind};
use crate::target::Vendor;

pub type Status<T = ()> = Result<T, Failure>;

/// A call that did not succeed.
#[derive(Debug)]
pub struct Failure {
    vendor: Vendor,
    call: Cow<'static, str>,
    /// `None` if the library has no such function.
    code: Option<c_uint>,
    name: Option<String>,
}

impl Api {
    pub(super) fn check(&self, call: &'static str, code: c_uint) -> Status {
        if code != 0
            && let Self::Hip(table) = self
            && let Ok(take_last_error) = table.hipGetLastError
        {
            // HIP keeps a thread's last error until it is read, so clear it before a later case.
            // SAFETY: the function takes no arguments, so it can touch none of our memory.
            unsafe { take_last_error() };
        }
        self.status(call.into(), code)
    }

    /// Turns the code that `call` returned into a result, and leaves HIP's last error as it is.
    pub fn status(&self, call: Cow<'static, str>, code: c_uint) -> Status {
        if code == 0 {
            return Ok(());
        }
        Err(Failure { vendor: self.vendor(), call, code: Some(code), name: self.name_of(code) })
    }

    pub(super) fn missing(&self, call: &'static str) -> Failure {
        Failure { vendor: self.vendor(), call: call.into(), code: None, name: None }
    }

    fn name_of(&self, code: c_uint) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: both functions take any code, and give null or a static C string.
        unsafe {
            match self {
                Self::Hip(table) => name = table.hipGetErrorName.as_ref().ok()?(code),
                // `cuGetErrorName` gives no name once the driver has shut down.
                Self::Cuda(_) if code == cuda::CUDA_ERROR_DEINITIALIZED => {
                    name = c"CUDA_ERROR_DEINITIALIZED".as_ptr();
                }
                Self::Cuda(table) => _ = table.cuGetErrorName.as_ref().ok()?(code, &raw mut name),
            }
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}

impl Failure {
    /// Whether the library has no such function.
    pub fn is_missing(&self) -> bool {
        self.code.is_none()
    }

    pub(super) fn is_not_ready(&self) -> bool {
        self.is_one_of(&[hip::hipErrorNotReady], &[cuda::CUDA_ERROR_NOT_READY])
    }

    pub(super) fn is_not_found(&self) -> bool {
        self.is_one_of(&[hip::hipErrorNotFound], &[cuda::CUDA_ERROR_NOT_FOUND])
    }

    pub fn is_after_shutdown(&self) -> bool {
        self.is_one_of(&[hip::hipErrorDeinitialized], &[cuda::CUDA_ERROR_DEINITIALIZED])
    }

    /// Whether this is how the runtime's initialisation says that it found no GPU.
    pub fn is_no_device(&self) -> bool {
        self.is_one_of(
            &[hip::hipErrorNoDevice, hip::hipErrorInvalidDevice, hip::hipErrorInsufficientDriver],
            &[cuda::CUDA_ERROR_NO_DEVICE, cuda::CUDA_ERROR_STUB_LIBRARY],
        )
    }

    /// Whether a launch's grid or block was refused. The code varies with the vendor and version.
    fn is_refused_launch(&self) -> bool {
        matches!(
            &*self.call,
            "hipModuleLaunchKernel"
                | "cuLaunchKernel"
                | "hipModuleLaunchCooperativeKernel"
                | "cuLaunchCooperativeKernel"
                | "hipGraphAddKernelNode"
                | "cuGraphAddKernelNode"
        ) && self.is_one_of(
            // HIP reports exceeded launch bounds with the code that CUDA uses for a dead kernel.
            &[hip::hipErrorInvalidValue, hip::hipErrorLaunchFailure],
            &[cuda::CUDA_ERROR_INVALID_VALUE],
        )
    }

    fn is_one_of(&self, on_hip: &[c_uint], on_cuda: &[c_uint]) -> bool {
        self.code.is_some_and(|code| match self.vendor {
            Vendor::Amd => on_hip.contains(&code),
            Vendor::Nvidia => on_cuda.contains(&code),
        })
    }

    pub fn kind(&self) -> ErrorKind {
        match (self.code, self.vendor) {
            (None, _) => ErrorKind::NotSupported,
            _ if self.is_refused_launch() => ErrorKind::InvalidLaunch,
            (Some(code), Vendor::Amd) => hip_kind(code),
            (Some(code), Vendor::Nvidia) => cuda_kind(code),
        }
    }
}

fn hip_kind(code: c_uint) -> ErrorKind {
    use hip::*;
    #[allow(non_upper_case_globals)]
    match code {
        hipErrorOutOfMemory => ErrorKind::OutOfMemory,
        hipErrorInvalidConfiguration
        | hipErrorLaunchOutOfResources
        | hipErrorCooperativeLaunchTooLarge => ErrorKind::InvalidLaunch,
        hipErrorInvalidValue | hipErrorInvalidDevicePointer | hipErrorInvalidPitchValue => {
            ErrorKind::InvalidValue
        }
        hipErrorInvalidImage | hipErrorInvalidKernelFile | hipErrorInvalidSource => {
            ErrorKind::InvalidImage
        }
        hipErrorNoBinaryForGpu => ErrorKind::NoBinary,
        hipErrorNotSupported | hipErrorUnsupportedLimit | hipErrorPeerAccessUnsupported => {
            ErrorKind::NotSupported
        }
        hipErrorIllegalAddress => ErrorKind::MemoryFault,
        hipErrorAssert => ErrorKind::Assert,
        hipErrorLaunchFailure | hipErrorLaunchTimeOut => ErrorKind::Trap,
        _ => ErrorKind::Other,
    }
}

fn cuda_kind(code: c_uint) -> ErrorKind {
    use cuda::*;
    match code {
        CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES | CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => {
            ErrorKind::InvalidLaunch
        }
        CUDA_ERROR_INVALID_VALUE => ErrorKind::InvalidValue,
        CUDA_ERROR_INVALID_IMAGE
        | CUDA_ERROR_INVALID_SOURCE
        | CUDA_ERROR_INVALID_PTX
        | CUDA_ERROR_UNSUPPORTED_PTX_VERSION => ErrorKind::InvalidImage,
        CUDA_ERROR_NO_BINARY_FOR_GPU => ErrorKind::NoBinary,
        CUDA_ERROR_NOT_SUPPORTED
        | CUDA_ERROR_UNSUPPORTED_LIMIT
        | CUDA_ERROR_PEER_ACCESS_UNSUPPORTED => ErrorKind::NotSupported,
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_INVALID_ADDRESS_SPACE => ErrorKind::MemoryFault,
        CUDA_ERROR_ASSERT => ErrorKind::Assert,
        CUDA_ERROR_LAUNCH_FAILED
        | CUDA_ERROR_LAUNCH_TIMEOUT
        | CUDA_ERROR_HARDWARE_STACK_ERROR
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_INVALID_PC => ErrorKind::Trap,
        _ => ErrorKind::Other,
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let call = self.call.trim_end_matches("_v2");
        match (self.code, &self.name) {
            (None, _) => write!(f, "the library has no {}", self.call),
            (Some(code), Some(name)) => write!(f, "{call} returned {name} ({code})"),
            (Some(code), None) => write!(f, "{call} returned status {code}"),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (kind, message) = (failure.kind(), failure.to_string());
        Self { kind, message, vendor_name: failure.name, tag: None }
    }
}

#[test]
fn the_kind_of_a_status_depends_on_its_call_and_vendor() {
    for (vendor, call, code, kind) in [
        (Vendor::Amd, "hipModuleLaunchKernel", 1, ErrorKind::InvalidLaunch),
        (Vendor::Amd, "hipModuleLaunchKernel", 9, ErrorKind::InvalidLaunch),
        (Vendor::Amd, "hipModuleLaunchKernel", 719, ErrorKind::InvalidLaunch),
        (Vendor::Amd, "hipModuleLaunchKernel", 700, ErrorKind::MemoryFault),
        (Vendor::Amd, "hipGraphAddKernelNode", 719, ErrorKind::InvalidLaunch),
        (Vendor::Amd, "hipGraphAddMemsetNode", 1, ErrorKind::InvalidValue),
        (Vendor::Nvidia, "cuGraphAddKernelNode", 1, ErrorKind::InvalidLaunch),
        (Vendor::Amd, "hipDeviceSynchronize", 719, ErrorKind::Trap),
        (Vendor::Amd, "hipFree", 1, ErrorKind::InvalidValue),
        (Vendor::Nvidia, "cuLaunchKernel", 1, ErrorKind::InvalidLaunch),
        (Vendor::Nvidia, "cuLaunchKernel", 701, ErrorKind::InvalidLaunch),
        (Vendor::Nvidia, "cuLaunchKernel", 719, ErrorKind::Trap),
        (Vendor::Nvidia, "cuCtxSynchronize", 710, ErrorKind::Assert),
        (Vendor::Nvidia, "cuCtxSynchronize", 999, ErrorKind::Other),
    ] {
        let failure = Failure { vendor, call: call.into(), code: Some(code), name: None };
        assert_eq!(failure.kind(), kind, "{failure}");
    }
}
