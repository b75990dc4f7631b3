#include <cuda.h>

// The headers point this name at a second version, which drivers before 12.2 lack.
#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice to, CUstream stream);

// A cast, which bindgen cannot translate as a macro.
static const int HOST_DEVICE = CU_DEVICE_CPU;
