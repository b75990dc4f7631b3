#include <hip/hip_runtime.h>

// Running totals within each block. In every round a thread reads what another wrote in the last.
__global__ void scan_blocks(int *out, const int *in) {
  __shared__ int totals[1024];
  unsigned self = threadIdx.x, i = blockIdx.x * blockDim.x + self;
  totals[self] = in[i];
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    int earlier = self >= distance ? totals[self - distance] : 0;
    __syncthreads();
    totals[self] += earlier;
  }
  out[i] = totals[self];
}
