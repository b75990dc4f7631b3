#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

namespace cg = cooperative_groups;

template <unsigned size> __device__ int sum_in_tile(int value) {
  const cg::thread_block_tile<size> tile = cg::tiled_partition<size>(cg::this_thread_block());
  for (unsigned distance = size / 2; distance > 0; distance /= 2)
    value += tile.shfl_xor(value, distance);
  return value;
}

// Every thread gets the sum of its tile.
__global__ void sum_tiles(int *sums, const int *values, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  switch (size) {
  case 2:
    sums[i] = sum_in_tile<2>(values[i]);
    break;
  case 4:
    sums[i] = sum_in_tile<4>(values[i]);
    break;
  case 8:
    sums[i] = sum_in_tile<8>(values[i]);
    break;
  case 16:
    sums[i] = sum_in_tile<16>(values[i]);
    break;
  case 32:
    sums[i] = sum_in_tile<32>(values[i]);
    break;
  }
}

// Takes from each value the sum of them all, which is known only once every block has added to it.
__global__ void subtract_total(int *out, int *total, const int *values, int n) {
  const cg::grid_group grid = cg::this_grid();
  const int first = grid.thread_rank(), threads = grid.size();
  for (int i = first; i < n; i += threads)
    atomicAdd(total, values[i]);
  grid.sync();
  for (int i = first; i < n; i += threads)
    out[i] = values[i] - *total;
}
