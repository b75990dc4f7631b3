#include "halve.h"

static __device__ int triple(int n) { return 3 * n + 1; }

inline __device__ int never_called(int n) { return n; }

static __global__ void step(int *values) {
  __shared__ int first;
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0)
    first = at;
  __syncthreads();
  if (at % 4 == 0 && first >= 0)
    atomicAdd(&values[0], halve(at));
  else
    values[at] = triple(at);
  assert(values);
}

// Enough control flow that its hash is an MD5, which differs between versions of clang.
extern "C" __global__ void ladder(int *n) {
  for (int i = 0; i < *n; ++i)
    for (int j = 0; j < i; ++j)
      if (n[i] < n[j] || n[i] > 5 || n[j] == 7)
        n[j] = n[i] > 3 ? n[j] > 1 : n[j] < 9;
}
