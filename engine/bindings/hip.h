// bindgen's input for HIP. It needs the headers of HIP 6 or later, which have both the old (R0000)
// and the new (R0600) layout of the device properties.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include <hip/hip_deprecated.h>
#include <stddef.h>

// The headers redirect this name to the R0600 function, but HIP 5 exports only the old one.
#undef hipGetDeviceProperties
hipError_t hipGetDeviceProperties(hipDeviceProp_tR0000 *properties, int device);

static const size_t ARCH_NAME_OFFSET = offsetof(hipDeviceProp_tR0600, gcnArchName);
static const size_t ARCH_NAME_OFFSET_IN_HIP_5 = offsetof(hipDeviceProp_tR0000, gcnArchName);

// `hipCpuDeviceId` is a macro with a cast, which bindgen cannot translate, so make it a constant.
static const int HOST_DEVICE = hipCpuDeviceId;
