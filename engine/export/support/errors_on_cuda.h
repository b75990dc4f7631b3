// The name that specs use for each CUDA status. "trap" stands for any other death of a kernel.
// Defines: meaning_of

inline std::string meaning_of(cudaError_t status, bool is_from_launch) {
  switch (status) {
  case cudaErrorMemoryAllocation:
    return "out_of_memory";
  case cudaErrorInvalidConfiguration:
  case cudaErrorLaunchOutOfResources:
  case cudaErrorCooperativeLaunchTooLarge:
    return "invalid_launch";
  case cudaErrorInvalidValue:
    return is_from_launch ? "invalid_launch" : "invalid_value";
  case cudaErrorInvalidPitchValue:
    return "invalid_value";
  case cudaErrorInvalidKernelImage:
  case cudaErrorInvalidSource:
  case cudaErrorInvalidPtx:
  case cudaErrorUnsupportedPtxVersion:
    return "invalid_image";
  case cudaErrorNoKernelImageForDevice:
    return "no_binary";
  case cudaErrorNotSupported:
  case cudaErrorUnsupportedLimit:
  case cudaErrorPeerAccessUnsupported:
    return "not_supported";
  case cudaErrorIllegalAddress:
  case cudaErrorMisalignedAddress:
  case cudaErrorInvalidAddressSpace:
    return "memory_fault";
  case cudaErrorAssert:
    return "assert";
  case cudaErrorLaunchFailure:
  case cudaErrorLaunchTimeout:
  case cudaErrorHardwareStackError:
  case cudaErrorIllegalInstruction:
  case cudaErrorInvalidPc:
    return "trap";
  default:
    return "";
  }
}
