// Needs the headers of HIP 6 or later, which have both layouts of the device properties.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include <hip/hip_deprecated.h>
#include <stddef.h>

// The headers point this name at the new layout, but the plain symbol is all that HIP 5 exports.
#undef hipGetDeviceProperties
hipError_t hipGetDeviceProperties(hipDeviceProp_tR0000 *properties, int device);

static const size_t ARCH_NAME_OFFSET = offsetof(hipDeviceProp_tR0600, gcnArchName);
static const size_t ARCH_NAME_OFFSET_IN_HIP_5 = offsetof(hipDeviceProp_tR0000, gcnArchName);

// The macro is a cast, which bindgen cannot translate, so it is given as a constant.
static const int HOST_DEVICE = hipCpuDeviceId;
