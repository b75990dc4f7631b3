//! The names that a step's `error` can hold.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::field::Parse;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Origin, did_you_mean, nearest};

/// One entry of a step's `error`: a portable name, or a vendor's own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepOutcome(pub String);

/// How a step can end, under a name that means the same on every backend.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum PortableOutcome {
    OutOfMemory,
    InvalidLaunch,
    InvalidValue,
    InvalidImage,
    NoBinary,
    NotSupported,
    MemoryFault,
    Assert,
    Success,
}

impl PortableOutcome {
    /// Whether a kernel has died, which leaves the device unusable and so ends the case.
    pub fn is_fault(self) -> bool {
        match self {
            Self::MemoryFault | Self::Assert => true,
            Self::OutOfMemory | Self::InvalidLaunch | Self::InvalidValue | Self::Success => false,
            Self::InvalidImage | Self::NoBinary | Self::NotSupported => false,
        }
    }

    /// Whether a launch ends this way when the runtime refuses to load its module.
    pub fn may_refuse_module(self) -> bool {
        match self {
            Self::InvalidImage | Self::NoBinary => true,
            Self::OutOfMemory | Self::InvalidLaunch | Self::InvalidValue | Self::Success => false,
            Self::NotSupported | Self::MemoryFault | Self::Assert => false,
        }
    }
}

impl StepOutcome {
    pub const PORTABLE: &[&str] = PortableOutcome::VARIANTS;

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn portable(&self) -> Option<PortableOutcome> {
        self.0.parse().ok()
    }
}

/// How the vendors' own names of errors start.
pub fn error_prefixes() -> Vec<&'static str> {
    VENDORS.iter().map(|(prefix, _)| *prefix).collect()
}

impl Parse for StepOutcome {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        let vendor = VENDORS.iter().find_map(|&(prefix, names)| {
            Some((prefix, text.strip_prefix(prefix)?, names.split_whitespace()))
        });
        let help = match vendor {
            None if Self::PORTABLE.contains(&text) => return Ok(Self(text.to_owned())),
            None => {
                let examples = &["hipErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE"];
                did_you_mean(text, Self::PORTABLE.iter().chain(examples))
            }
            Some((_, rest, names)) if names.clone().any(|name| name == rest) => {
                return Ok(Self(text.to_owned()));
            }
            Some((prefix, rest, names)) => match nearest(rest, names) {
                Some(name) => format!("did you mean `{prefix}{name}`?"),
                None => "copy the name from the vendor's header, or use a portable one".to_owned(),
            },
        };
        let error = Diagnostic::error(Code::SpecValue, format!("unknown error `{text}`"));
        Err(error.at(origin.whole()).help(help))
    }
}

/// Each runtime's prefix, and the rest of its errors' names. They are listed here so that a
/// misspelt one is found on a machine that lacks the runtime. Add those of a new release.
const VENDORS: [(&str, &str); 3] =
    [("hipError", HIP), ("CUDA_ERROR_", CUDA), ("OL_ERRC_", OFFLOAD)];

const HIP: &str = "
    AlreadyAcquired AlreadyMapped ArrayIsMapped Assert CapturedEvent ContextAlreadyCurrent
    ContextAlreadyInUse ContextIsDestroyed CooperativeLaunchTooLarge Deinitialized
    ECCNotCorrectable FileNotFound GraphExecUpdateFailure HostMemoryAlreadyRegistered
    HostMemoryNotRegistered IllegalAddress IllegalState InitializationError InsufficientDriver
    InvalidChannelDescriptor InvalidClusterSize InvalidConfiguration InvalidContext InvalidDevice
    InvalidDeviceFunction InvalidDevicePointer InvalidGraphicsContext InvalidHandle InvalidImage
    InvalidKernelFile InvalidMemcpyDirection InvalidPitchValue InvalidResourceConfiguration
    InvalidResourceHandle InvalidResourceType InvalidSource InvalidSymbol InvalidTexture
    InvalidValue LaunchFailure LaunchOutOfResources LaunchTimeOut MapBufferObjectFailed MapFailed
    MemoryAllocation MissingConfiguration NoBinaryForGpu NoDevice NotFound NotInitialized NotMapped
    NotMappedAsArray NotMappedAsPointer NotReady NotSupported OperatingSystem OutOfMemory
    PeerAccessAlreadyEnabled PeerAccessNotEnabled PeerAccessUnsupported PriorLaunchFailure
    ProfilerAlreadyStarted ProfilerAlreadyStopped ProfilerDisabled ProfilerNotInitialized
    RuntimeMemory RuntimeOther SetOnActiveProcess SharedObjectInitFailed SharedObjectSymbolNotFound
    StreamCaptureImplicit StreamCaptureInvalidated StreamCaptureIsolation StreamCaptureMerge
    StreamCaptureUnjoined StreamCaptureUnmatched StreamCaptureUnsupported StreamCaptureWrongThread
    StreamDetached Unknown UnmapFailed UnsupportedLimit";

const CUDA: &str = "
    ALREADY_ACQUIRED ALREADY_MAPPED ARRAY_IS_MAPPED ASSERT CALL_REQUIRES_NEWER_DRIVER
    CAPTURED_EVENT CDP_NOT_SUPPORTED CDP_VERSION_MISMATCH COMPAT_NOT_SUPPORTED_ON_DEVICE CONTAINED
    CONTEXT_ALREADY_CURRENT CONTEXT_ALREADY_IN_USE CONTEXT_IS_DESTROYED
    COOPERATIVE_LAUNCH_TOO_LARGE DEINITIALIZED DEVICE_NOT_LICENSED DEVICE_UNAVAILABLE
    ECC_UNCORRECTABLE EXTERNAL_DEVICE FILE_NOT_FOUND FUNCTION_NOT_LOADED GRAPH_EXEC_UPDATE_FAILURE
    HARDWARE_STACK_ERROR HOST_MEMORY_ALREADY_REGISTERED HOST_MEMORY_NOT_REGISTERED ILLEGAL_ADDRESS
    ILLEGAL_INSTRUCTION ILLEGAL_STATE INVALID_ADDRESS_SPACE INVALID_CLUSTER_SIZE INVALID_CONTEXT
    INVALID_DEVICE INVALID_GRAPHICS_CONTEXT INVALID_HANDLE INVALID_IMAGE INVALID_PC INVALID_PTX
    INVALID_RESOURCE_CONFIGURATION INVALID_RESOURCE_TYPE INVALID_SOURCE INVALID_VALUE
    JIT_COMPILATION_DISABLED JIT_COMPILER_NOT_FOUND KEY_ROTATION LAUNCH_FAILED
    LAUNCH_INCOMPATIBLE_TEXTURING LAUNCH_OUT_OF_RESOURCES LAUNCH_TIMEOUT LOSSY_QUERY MAP_FAILED
    MISALIGNED_ADDRESS MPS_CLIENT_TERMINATED MPS_CONNECTION_FAILED MPS_MAX_CLIENTS_REACHED
    MPS_MAX_CONNECTIONS_REACHED MPS_RPC_FAILURE MPS_SERVER_NOT_READY NOT_FOUND NOT_INITIALIZED
    NOT_MAPPED NOT_MAPPED_AS_ARRAY NOT_MAPPED_AS_POINTER NOT_PERMITTED NOT_READY NOT_SUPPORTED
    NO_BINARY_FOR_GPU NO_DEVICE NVLINK_UNCORRECTABLE OPERATING_SYSTEM OUT_OF_MEMORY
    PEER_ACCESS_ALREADY_ENABLED PEER_ACCESS_NOT_ENABLED PEER_ACCESS_UNSUPPORTED
    PRIMARY_CONTEXT_ACTIVE PROFILER_ALREADY_STARTED PROFILER_ALREADY_STOPPED PROFILER_DISABLED
    PROFILER_NOT_INITIALIZED SHARED_OBJECT_INIT_FAILED SHARED_OBJECT_SYMBOL_NOT_FOUND
    STREAM_CAPTURE_IMPLICIT STREAM_CAPTURE_INVALIDATED STREAM_CAPTURE_ISOLATION
    STREAM_CAPTURE_MERGE STREAM_CAPTURE_UNJOINED STREAM_CAPTURE_UNMATCHED
    STREAM_CAPTURE_UNSUPPORTED STREAM_CAPTURE_WRONG_THREAD STUB_LIBRARY SYSTEM_DRIVER_MISMATCH
    SYSTEM_NOT_READY TENSOR_MEMORY_LEAK TIMEOUT TOO_MANY_PEERS UNKNOWN UNMAP_FAILED
    UNSUPPORTED_DEVSIDE_SYNC UNSUPPORTED_EXEC_AFFINITY UNSUPPORTED_LIMIT UNSUPPORTED_PTX_VERSION";

const OFFLOAD: &str = "
    ASSEMBLE_FAILURE BACKEND_FAILURE COMPILE_FAILURE HOST_IO HOST_TOOL_NOT_FOUND INVALID_ARGUMENT
    INVALID_BINARY INVALID_DEVICE INVALID_ENUMERATION INVALID_EVENT INVALID_NULL_HANDLE
    INVALID_NULL_POINTER INVALID_PLATFORM INVALID_QUEUE INVALID_SIZE INVALID_VALUE LINK_FAILURE
    NOT_FOUND OUT_OF_RESOURCES SYMBOL_KIND UNIMPLEMENTED UNINITIALIZED UNKNOWN UNSUPPORTED";
