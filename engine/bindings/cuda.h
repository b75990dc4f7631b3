#include <cuda.h>

// The headers point this name at a second version, which drivers before 12.2 lack.
#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice to, CUstream stream);

// Likewise for drivers before 12.8, and before 12.0.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#undef cuGraphAddKernelNode
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS_v1 *parameters);

// A cast, which bindgen cannot translate as a macro.
static const int HOST_DEVICE = CU_DEVICE_CPU;
