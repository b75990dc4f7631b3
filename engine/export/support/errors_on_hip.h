// The name that specs use for each HIP status. "trap" stands for any other death of a kernel.
// Defines: meaning_of

inline std::string meaning_of(hipError_t status, bool is_from_launch) {
  switch (status) {
  case hipErrorOutOfMemory:
    return "out_of_memory";
  case hipErrorInvalidConfiguration:
  case hipErrorLaunchOutOfResources:
  case hipErrorCooperativeLaunchTooLarge:
    return "invalid_launch";
  case hipErrorInvalidValue:
    return is_from_launch ? "invalid_launch" : "invalid_value";
  case hipErrorInvalidDevicePointer:
  case hipErrorInvalidPitchValue:
    return "invalid_value";
  case hipErrorInvalidImage:
  case hipErrorInvalidKernelFile:
  case hipErrorInvalidSource:
    return "invalid_image";
  case hipErrorNoBinaryForGpu:
    return "no_binary";
  case hipErrorNotSupported:
  case hipErrorUnsupportedLimit:
  case hipErrorPeerAccessUnsupported:
    return "not_supported";
  case hipErrorIllegalAddress:
    return "memory_fault";
  case hipErrorAssert:
    return "assert";
  case hipErrorLaunchFailure:
    return is_from_launch ? "invalid_launch" : "trap";
  case hipErrorLaunchTimeOut:
    return "trap";
  default:
    return "";
  }
}
