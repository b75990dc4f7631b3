// Kernels that fail when they are given the wrong thing.
#include <cassert>
#include <hip/hip_runtime.h>

__global__ void store_index(int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i;
}

__global__ void check_positive(const int *values) { assert(values[threadIdx.x] > 0); }
