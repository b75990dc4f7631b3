// What programs build from atomics.
#include <hip/hip_runtime.h>

// Each block counts in shared memory, and then adds its counts to the grid's. At most 256 bins.
__global__ void histogram(unsigned *counts, const unsigned *values, int bins, int n) {
  __shared__ unsigned own[256];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    own[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[values[i] % bins], 1u);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    atomicAdd(&counts[bin], own[bin]);
}

// Each thread leaves its value in the cell, and takes what was there.
template <class T> __global__ void exchange(T *taken, T *cell, const T *values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  taken[i] = atomicExch(cell, values[i]);
}

// A set with open addressing, in which 0 marks a free slot.
__global__ void insert(unsigned *slots, int *added, const unsigned *keys, unsigned size) {
  const unsigned key = keys[blockIdx.x * blockDim.x + threadIdx.x];
  for (unsigned probe = 0; probe < size; ++probe) {
    const unsigned found = atomicCAS(&slots[(key + probe) % size], 0u, key);
    if (found == 0)
      atomicAdd(added, 1);
    if (found == 0 || found == key)
      return;
  }
}
