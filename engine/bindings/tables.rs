//! Lists the functions and constants that each generated table takes from a vendor's headers.

/// One library's table, made from `<name>.h` beside this file and written to `<folder>/<name>.rs`.
#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    pub folder: &'static str,
    /// Whether the table's types and loader go in files of their own, under `<folder>/<name>/`.
    pub is_split: bool,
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

pub static TABLES: [&Table; 5] = [&HIP, &CUDA, &HIPRTC, &NVRTC, &OFFLOAD];

static HIP: Table = Table {
    name: "hip",
    folder: "engine/device/gpu/sys",
    is_split: true,
    untyped: &["hipDeviceProp_tR0600", "hipDeviceProp_tR0000"],
    functions: "
        hipInit hipRuntimeGetVersion hipGetErrorName hipGetLastError hipGetDeviceCount hipSetDevice
        hipGetDevicePropertiesR0600 hipGetDeviceProperties hipDeviceGetName hipDeviceTotalMem
        hipDeviceGetAttribute hipDeviceSynchronize hipMemGetInfo
        hipDeviceCanAccessPeer hipDeviceEnablePeerAccess hipDeviceDisablePeerAccess
        hipMalloc hipFree hipHostMalloc hipHostFree
        hipMemcpyHtoD hipMemcpyDtoH hipMemcpyDtoD hipMemcpyPeer
        hipMemcpyHtoDAsync hipMemcpyDtoHAsync hipMemcpyDtoDAsync hipMemcpyPeerAsync
        hipMemsetD8 hipMemsetD16 hipMemsetD32 hipMemsetD8Async hipMemsetD16Async hipMemsetD32Async
        hipModuleLoadData hipModuleUnload hipModuleGetFunction hipModuleLaunchKernel
        hipStreamCreateWithFlags hipStreamDestroy hipStreamSynchronize hipStreamWaitEvent
        hipEventCreateWithFlags hipEventDestroy hipEventRecord hipEventQuery hipEventSynchronize
        hipMallocManaged hipMemPrefetchAsync hipMemcpy hipMemcpyAsync hipMemcpy2D hipMemcpy2DAsync
        hipDeviceGetLimit hipDeviceSetLimit
        hipGetDeviceFlags hipDeviceGetCacheConfig hipDeviceGetSharedMemConfig
        hipEventElapsedTime hipGraphCreate hipGraphDestroy hipGraphInstantiateWithFlags
        hipGraphAddKernelNode hipGraphAddMemcpyNode hipGraphAddMemcpyNode1D hipGraphAddMemsetNode
        hipGraphAddEventRecordNode hipGraphAddEmptyNode
        hipGraphUpload hipGraphLaunch hipGraphExecDestroy
        hipModuleGetGlobal hipModuleLaunchCooperativeKernel",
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
        hipDeviceAttributeComputeCapabilityMajor hipDeviceAttributeComputeCapabilityMinor
        hipDeviceAttributeSharedMemPerMultiprocessor hipDeviceAttributeMaxRegistersPerBlock
        hipDeviceAttributeMemoryClockRate hipDeviceAttributeMemoryBusWidth
        hipDeviceAttributeTotalConstantMemory hipDeviceAttributeL2CacheSize
        hipDeviceAttributeMaxThreadsPerMultiProcessor hipDeviceAttributeConcurrentKernels
        hipDeviceAttributeCooperativeMultiDeviceLaunch hipDeviceAttributePageableMemoryAccess
        hipDeviceAttributeConcurrentManagedAccess hipDeviceAttributePciDomainID
        hipDeviceAttributePciBusId hipDeviceAttributePciDeviceId hipDeviceAttributeIsMultiGpuBoard
        hipErrorCooperativeLaunchTooLarge hipErrorNotFound
        hipErrorDeinitialized hipErrorInvalidSource hipErrorInvalidPitchValue
        hipLimitStackSize hipLimitPrintfFifoSize hipLimitMallocHeapSize
        hipFuncCachePreferNone hipFuncCachePreferShared hipFuncCachePreferL1 hipFuncCachePreferEqual
        hipSharedMemBankSizeDefault hipSharedMemBankSizeFourByte hipSharedMemBankSizeEightByte
        hipMemcpyHostToDevice hipMemcpyDeviceToHost hipMemcpyDeviceToDevice hipMemcpyDefault
        hipHostMallocCoherent hipHostMallocNonCoherent hipMemAttachGlobal HOST_DEVICE
        hipHostMallocPortable hipHostMallocMapped hipStreamNonBlocking hipEventDisableTiming
        ARCH_NAME_OFFSET ARCH_NAME_OFFSET_IN_HIP_5",
};

static CUDA: Table = Table {
    name: "cuda",
    folder: "engine/device/gpu/sys",
    is_split: true,
    untyped: &[],
    functions: "
        cuInit cuDriverGetVersion cuGetErrorName cuDeviceGetCount cuDevicePrimaryCtxRetain
        cuCtxSetCurrent cuCtxSynchronize cuCtxSetLimit cuCtxGetLimit
        cuDeviceGetName cuDeviceTotalMem_v2 cuDeviceGetAttribute cuMemGetInfo_v2
        cuDeviceCanAccessPeer cuCtxEnablePeerAccess cuCtxDisablePeerAccess
        cuMemAlloc_v2 cuMemFree_v2 cuMemHostAlloc cuMemFreeHost
        cuMemcpyHtoD_v2 cuMemcpyDtoH_v2 cuMemcpyDtoD_v2 cuMemcpyPeer
        cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemcpyPeerAsync
        cuMemsetD8_v2 cuMemsetD16_v2 cuMemsetD32_v2
        cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async
        cuModuleLoadData cuModuleUnload cuModuleGetFunction cuModuleGetGlobal_v2 cuLaunchKernel
        cuStreamCreate cuStreamDestroy_v2 cuStreamSynchronize cuStreamWaitEvent
        cuEventCreate cuEventDestroy_v2 cuEventRecord cuEventQuery cuEventSynchronize
        cuMemAllocManaged cuMemPrefetchAsync cuMemcpy cuMemcpyAsync
        cuMemcpy2DUnaligned_v2 cuMemcpy2DAsync_v2
        cuCtxGetFlags cuCtxGetCacheConfig cuCtxGetSharedMemConfig
        cuEventElapsedTime cuGraphCreate cuGraphDestroy cuGraphInstantiateWithFlags
        cuGraphAddKernelNode cuGraphAddMemcpyNode cuGraphAddMemsetNode
        cuGraphAddEventRecordNode cuGraphAddEmptyNode
        cuGraphUpload cuGraphLaunch cuGraphExecDestroy
        cuLaunchCooperativeKernel cuFuncGetAttribute cuFuncSetAttribute",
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
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
        CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY
        CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
        CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH
        CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS
        CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID CU_DEVICE_ATTRIBUTE_PCI_BUS_ID
        CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        CUDA_ERROR_DEINITIALIZED CUDA_ERROR_INVALID_SOURCE CUDA_ERROR_NOT_FOUND
        CU_LIMIT_STACK_SIZE CU_LIMIT_MALLOC_HEAP_SIZE
        CU_FUNC_CACHE_PREFER_NONE CU_FUNC_CACHE_PREFER_SHARED CU_FUNC_CACHE_PREFER_L1
        CU_FUNC_CACHE_PREFER_EQUAL CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE
        CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE
        CU_MEMORYTYPE_HOST CU_MEMORYTYPE_DEVICE CU_MEMORYTYPE_UNIFIED
        CU_MEM_ATTACH_GLOBAL CUmemAttach_flags_enum HOST_DEVICE
        CU_MEMHOSTALLOC_PORTABLE CU_MEMHOSTALLOC_DEVICEMAP CU_STREAM_NON_BLOCKING
        CU_EVENT_DISABLE_TIMING CU_LIMIT_PRINTF_FIFO_SIZE
        CUstream_flags_enum CUevent_flags_enum",
};

static HIPRTC: Table = Table {
    name: "hiprtc",
    folder: "engine/compile/rtc/sys",
    is_split: false,
    untyped: &[],
    functions: "
        hiprtcVersion hiprtcGetErrorString hiprtcCreateProgram hiprtcDestroyProgram
        hiprtcAddNameExpression hiprtcCompileProgram hiprtcGetLoweredName
        hiprtcGetProgramLogSize hiprtcGetProgramLog hiprtcGetCodeSize hiprtcGetCode",
    constants: "HIPRTC_ERROR_INVALID_OPTION HIPRTC_ERROR_COMPILATION",
};

static NVRTC: Table = Table {
    name: "nvrtc",
    folder: "engine/compile/rtc/sys",
    is_split: false,
    untyped: &[],
    functions: "
        nvrtcVersion nvrtcGetErrorString nvrtcCreateProgram nvrtcDestroyProgram
        nvrtcAddNameExpression nvrtcCompileProgram nvrtcGetLoweredName
        nvrtcGetProgramLogSize nvrtcGetProgramLog nvrtcGetCUBINSize nvrtcGetCUBIN
        nvrtcGetPTXSize nvrtcGetPTX",
    constants: "NVRTC_ERROR_INVALID_OPTION NVRTC_ERROR_COMPILATION",
};

static OFFLOAD: Table = Table {
    name: "offload",
    folder: "engine/device/offload/sys",
    is_split: false,
    untyped: &[],
    functions: "
        olCreateEvent olCreateProgram olCreateQueue olDestroyEvent olDestroyProgram olDestroyQueue
        olGetDeviceInfo olGetDeviceInfoSize olGetEventInfo olGetPlatformInfo olGetSymbol olInit
        olIterateDevices olLaunchKernel olMemAlloc olMemFill olMemFree olMemcpy olSyncEvent
        olSyncQueue olWaitEvents",
    constants: "
        OL_ALLOC_TYPE_DEVICE OL_ALLOC_TYPE_HOST OL_ALLOC_TYPE_MANAGED
        OL_DEVICE_INFO_DRIVER_VERSION OL_DEVICE_INFO_GLOBAL_MEM_SIZE
        OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE
        OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION
        OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION OL_DEVICE_INFO_MEMORY_CLOCK_RATE
        OL_DEVICE_INFO_NAME OL_DEVICE_INFO_NUM_COMPUTE_UNITS OL_DEVICE_INFO_PLATFORM
        OL_DEVICE_INFO_PRODUCT_NAME OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE
        OL_ERRC_ASSEMBLE_FAILURE OL_ERRC_BACKEND_FAILURE OL_ERRC_COMPILE_FAILURE OL_ERRC_HOST_IO
        OL_ERRC_HOST_TOOL_NOT_FOUND OL_ERRC_INVALID_ARGUMENT OL_ERRC_INVALID_BINARY
        OL_ERRC_INVALID_DEVICE OL_ERRC_INVALID_ENUMERATION OL_ERRC_INVALID_EVENT
        OL_ERRC_INVALID_NULL_HANDLE OL_ERRC_INVALID_NULL_POINTER OL_ERRC_INVALID_PLATFORM
        OL_ERRC_INVALID_QUEUE OL_ERRC_INVALID_SIZE OL_ERRC_INVALID_VALUE OL_ERRC_LINK_FAILURE
        OL_ERRC_NOT_FOUND OL_ERRC_OUT_OF_RESOURCES OL_ERRC_SYMBOL_KIND OL_ERRC_UNIMPLEMENTED
        OL_ERRC_UNINITIALIZED OL_ERRC_UNKNOWN OL_ERRC_UNSUPPORTED OL_EVENT_INFO_IS_COMPLETE
        OL_PLATFORM_BACKEND_AMDGPU OL_PLATFORM_BACKEND_CUDA OL_PLATFORM_BACKEND_HOST
        OL_PLATFORM_INFO_BACKEND OL_SYMBOL_KIND_KERNEL
        ol_platform_backend_t",
};
