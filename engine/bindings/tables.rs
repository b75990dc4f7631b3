//! The names that each table holds.

/// One library's table, made from `<name>.h` beside this file and written to `<folder>/<name>.rs`.
#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    pub folder: &'static str,
    /// Structs that are passed only by address, and read only at known offsets.
    pub untyped: &'static [&'static str],
    functions: &'static str,
    constants: &'static str,
}

impl Table {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.functions.split_whitespace().chain(self.constants.split_whitespace())
    }
}

pub static TABLES: [&Table; 4] = [&HIP, &CUDA, &HIPRTC, &NVRTC];

static HIP: Table = Table {
    name: "hip",
    folder: "engine/device/driver/sys",
    untyped: &["hipDeviceProp_tR0600", "hipDeviceProp_tR0000"],
    functions: "
        hipInit hipRuntimeGetVersion hipGetErrorName hipGetLastError hipGetDeviceCount hipSetDevice
        hipGetDevicePropertiesR0600 hipGetDeviceProperties hipDeviceGetName hipDeviceTotalMem
        hipDeviceGetAttribute hipDeviceSynchronize
        hipDeviceCanAccessPeer hipDeviceEnablePeerAccess hipDeviceDisablePeerAccess
        hipMalloc hipFree hipHostMalloc hipHostFree
        hipMemcpyHtoD hipMemcpyDtoH hipMemcpyDtoD hipMemcpyPeer
        hipMemcpyHtoDAsync hipMemcpyDtoHAsync hipMemcpyDtoDAsync hipMemcpyPeerAsync
        hipMemsetD8 hipMemsetD16 hipMemsetD32 hipMemsetD8Async hipMemsetD16Async hipMemsetD32Async
        hipModuleLoadData hipModuleUnload hipModuleGetFunction hipModuleLaunchKernel
        hipStreamCreateWithFlags hipStreamDestroy hipStreamSynchronize hipStreamWaitEvent
        hipEventCreateWithFlags hipEventDestroy hipEventRecord hipEventQuery hipEventSynchronize",
    constants: "
        hipErrorInvalidValue hipErrorOutOfMemory hipErrorInvalidConfiguration
        hipErrorInvalidDevicePointer hipErrorInsufficientDriver hipErrorNoDevice
        hipErrorInvalidDevice hipErrorInvalidImage hipErrorNoBinaryForGpu
        hipErrorUnsupportedLimit hipErrorPeerAccessUnsupported hipErrorInvalidKernelFile
        hipErrorNotReady hipErrorIllegalAddress hipErrorLaunchOutOfResources hipErrorLaunchTimeOut
        hipErrorAssert hipErrorLaunchFailure hipErrorNotSupported
        hipDeviceAttributeMaxSharedMemoryPerBlock hipDeviceAttributeMultiprocessorCount
        hipDeviceAttributeClockRate hipDeviceAttributeWarpSize hipDeviceAttributeMaxThreadsPerBlock
        hipDeviceAttributeMaxBlockDimX hipDeviceAttributeMaxBlockDimY hipDeviceAttributeMaxBlockDimZ
        hipDeviceAttributeMaxGridDimX hipDeviceAttributeMaxGridDimY hipDeviceAttributeMaxGridDimZ
        hipDeviceAttributeManagedMemory hipDeviceAttributeCooperativeLaunch
        hipDeviceAttributeHostNativeAtomicSupported
        hipHostMallocPortable hipHostMallocMapped hipStreamNonBlocking hipEventDisableTiming
        ARCH_NAME_OFFSET ARCH_NAME_OFFSET_IN_HIP_5",
};

static CUDA: Table = Table {
    name: "cuda",
    folder: "engine/device/driver/sys",
    untyped: &[],
    functions: "
        cuInit cuDriverGetVersion cuGetErrorName cuDeviceGetCount cuDevicePrimaryCtxRetain
        cuCtxSetCurrent cuCtxSynchronize cuCtxSetLimit cuCtxGetLimit
        cuDeviceGetName cuDeviceTotalMem_v2 cuDeviceGetAttribute
        cuDeviceCanAccessPeer cuCtxEnablePeerAccess cuCtxDisablePeerAccess
        cuMemAlloc_v2 cuMemFree_v2 cuMemHostAlloc cuMemFreeHost
        cuMemcpyHtoD_v2 cuMemcpyDtoH_v2 cuMemcpyDtoD_v2 cuMemcpyPeer
        cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemcpyPeerAsync
        cuMemsetD8_v2 cuMemsetD16_v2 cuMemsetD32_v2
        cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async
        cuModuleLoadData cuModuleUnload cuModuleGetFunction cuModuleGetGlobal_v2 cuLaunchKernel
        cuStreamCreate cuStreamDestroy_v2 cuStreamSynchronize cuStreamWaitEvent
        cuEventCreate cuEventDestroy_v2 cuEventRecord cuEventQuery cuEventSynchronize",
    constants: "
        CUDA_ERROR_INVALID_VALUE CUDA_ERROR_OUT_OF_MEMORY CUDA_ERROR_STUB_LIBRARY
        CUDA_ERROR_NO_DEVICE CUDA_ERROR_INVALID_IMAGE CUDA_ERROR_NO_BINARY_FOR_GPU
        CUDA_ERROR_UNSUPPORTED_LIMIT CUDA_ERROR_PEER_ACCESS_UNSUPPORTED CUDA_ERROR_INVALID_PTX
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION CUDA_ERROR_NOT_READY CUDA_ERROR_ILLEGAL_ADDRESS
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES CUDA_ERROR_LAUNCH_TIMEOUT CUDA_ERROR_ASSERT
        CUDA_ERROR_HARDWARE_STACK_ERROR CUDA_ERROR_ILLEGAL_INSTRUCTION
        CUDA_ERROR_MISALIGNED_ADDRESS CUDA_ERROR_INVALID_ADDRESS_SPACE CUDA_ERROR_INVALID_PC
        CUDA_ERROR_LAUNCH_FAILED CUDA_ERROR_NOT_SUPPORTED
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
        CU_DEVICE_ATTRIBUTE_CLOCK_RATE CU_DEVICE_ATTRIBUTE_WARP_SIZE
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY
        CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
        CU_MEMHOSTALLOC_PORTABLE CU_MEMHOSTALLOC_DEVICEMAP CU_STREAM_NON_BLOCKING
        CU_EVENT_DISABLE_TIMING CU_LIMIT_PRINTF_FIFO_SIZE
        CUstream_flags_enum CUevent_flags_enum",
};

static HIPRTC: Table = Table {
    name: "hiprtc",
    folder: "engine/kernel/rtc/sys",
    untyped: &[],
    functions: "
        hiprtcVersion hiprtcGetErrorString hiprtcCreateProgram hiprtcDestroyProgram
        hiprtcAddNameExpression hiprtcCompileProgram hiprtcGetLoweredName
        hiprtcGetProgramLogSize hiprtcGetProgramLog hiprtcGetCodeSize hiprtcGetCode",
    constants: "HIPRTC_ERROR_INVALID_OPTION HIPRTC_ERROR_COMPILATION",
};

static NVRTC: Table = Table {
    name: "nvrtc",
    folder: "engine/kernel/rtc/sys",
    untyped: &[],
    functions: "
        nvrtcVersion nvrtcGetErrorString nvrtcCreateProgram nvrtcDestroyProgram
        nvrtcAddNameExpression nvrtcCompileProgram nvrtcGetLoweredName
        nvrtcGetProgramLogSize nvrtcGetProgramLog nvrtcGetCUBINSize nvrtcGetCUBIN
        nvrtcGetPTXSize nvrtcGetPTX",
    constants: "NVRTC_ERROR_INVALID_OPTION NVRTC_ERROR_COMPILATION",
};
