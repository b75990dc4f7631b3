// Kernels that count on a warp's lanes keeping in step.

// The last steps have no barrier, as one warp takes them together.
__global__ void add_up(int *totals, const int *values) {
  __shared__ int partial[256];
  const unsigned self = threadIdx.x;
  partial[self] = values[blockIdx.x * 256 + self];
  __syncthreads();
  for (unsigned gap = 128; gap > 32; gap /= 2) {
    if (self < gap)
      partial[self] += partial[self + gap];
    __syncthreads();
  }
  if (self < 32) {
    volatile int *const last = partial;
    last[self] += last[self + 32];
    last[self] += last[self + 16];
    last[self] += last[self + 8];
    for (unsigned gap = 4; gap > 0; gap /= 2)
      last[self] += last[self + gap];
  }
  if (self == 0)
    totals[blockIdx.x] = partial[0];
}

// One lane waits for the next warp, and the rest of its own wait for it.
__global__ void broadcast(int *out) {
  __shared__ volatile int handed[32];
  const int warp = threadIdx.x / warpSize, warps = blockDim.x / warpSize;
  handed[warp] = 0;
  __syncthreads();
  int value = 0;
  if (__lane_id() == 0) {
    while (warp + 1 < warps && (value = handed[warp + 1]) == 0) {
    }
    __nanosleep(100000);
    handed[warp] = ++value;
  }
  out[threadIdx.x] = __shfl(value, 0);
}
