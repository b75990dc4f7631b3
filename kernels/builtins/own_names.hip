// Files often bring their own versions of what a vendor lacks. Each of these gives itself away.
#include <hip/hip_runtime.h>

#if !ON_HIP
__device__ float atomicMax(float *, float) { return 1; }
template <class Cell> __device__ Cell unsafeAtomicAdd(Cell *, Cell) { return 1; }
static __device__ unsigned __bitextract_u32(unsigned, unsigned, unsigned) { return 1; }
#endif

#if !ON_CUDA
__device__ unsigned umin(unsigned, unsigned) { return 1; }
template <class Cell> __device__ Cell __ldcv(const Cell *) { return 1; }
template <class Cell> __device__ Cell atomicAdd_block(Cell *, Cell) { return 1; }
#endif

#if !ON_HIP && !ON_CUDA
__device__ float atomicAdd(float *, float) { return 1; }
__device__ inline float rsqrtf(float) { return 1; }
__device__ inline float __expf(float) { return 1; }
__device__ inline float fminf(float, float) { return 1; }
__device__ float exp10f(float) { return 1; }
__device__ int max(int, int) { return 1; }
#endif

__device__ int log2(int) { return 1; }
__device__ float norm(float) { return 1; }

// The cell holds 8, for which no built-in gives 1.
__global__ void count_own(float *total, float *cell) {
  const float eight = *cell;
  *total = log2(int(eight)) + norm(eight);
#if !ON_HIP
  *total += atomicMax(cell, eight) + unsafeAtomicAdd(cell, eight) + __bitextract_u32(8, 0, 8);
#endif
#if !ON_CUDA
  *total += umin(8, 8) + __ldcv(cell) + atomicAdd_block(cell, eight);
#endif
#if !ON_HIP && !ON_CUDA
  *total += atomicAdd(cell, eight) + rsqrtf(eight) + __expf(eight) + fminf(eight, eight) +
            exp10f(eight) + max(8, 8);
#endif
}
