#include <cuda.h>

// Declares version 1 of this call. The headers redirect it to version 2, which needs driver 12.2.
#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice to, CUstream stream);

// The same holds for these two, whose second versions came with drivers 12.8 and 12.0.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#undef cuGraphAddKernelNode
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS_v1 *parameters);

// `CU_DEVICE_CPU` is a macro with a cast, which bindgen cannot translate, so make it a constant.
static const int HOST_DEVICE = CU_DEVICE_CPU;
