#include <hip/hip_runtime.h>

constexpr int tile = 16, block_size = 256;

template <bool HasBound> __global__ void add_one(float *out, const float *in, size_t n) {
  size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (!HasBound || i < n)
    out[i] = in[i] + 1;
}

__global__ void matmul(float *c, const float *a, const float *b, int n) {
  __shared__ float left[tile][tile], right[tile][tile];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void tree_reduce(float *sums, const float *in) {
  __shared__ float partial[block_size];
  unsigned t = threadIdx.x;
  partial[t] = in[blockIdx.x * block_size + t];
  __syncthreads();
  for (unsigned step = block_size / 2; step > 0; step /= 2) {
    if (t < step)
      partial[t] += partial[t + step];
    __syncthreads();
  }
  if (t == 0)
    sums[blockIdx.x] = partial[0];
}

template <bool HasMask> __global__ void shuffle_reduce(float *sums, const float *in) {
  __shared__ float partial[block_size / 32];
  unsigned t = threadIdx.x;
  float sum = in[blockIdx.x * block_size + t];
  for (int step = warpSize / 2; step > 0; step /= 2) {
    if constexpr (HasMask)
      sum += __shfl_down_sync(~0ull, sum, step);
    else
      sum += __shfl_down(sum, step);
  }
  if (t % warpSize == 0)
    partial[t / warpSize] = sum;
  __syncthreads();
  if (t == 0) {
    for (int warp = 1; warp < block_size / warpSize; ++warp)
      sum += partial[warp];
    sums[blockIdx.x] = sum;
  }
}
