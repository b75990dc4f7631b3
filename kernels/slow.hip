// Kernels for one block, which take as long as they are told to.
#include "stopwatch.h"

__device__ void linger(long long cycles) {
  if (threadIdx.x == 0) {
    Stopwatch watch;
    while (watch.elapsed() < cycles) {
    }
  }
  __syncthreads();
}

__global__ void slow_add(int *out, const int *in, int amount, long long cycles) {
  linger(cycles);
  out[threadIdx.x] = in[threadIdx.x] + amount;
}

__global__ void sum_rows(int *out, const int *table, int rows) {
  int total = 0;
  for (int row = 0; row < rows; ++row)
    total += table[row * blockDim.x + threadIdx.x];
  out[threadIdx.x] = total;
}
