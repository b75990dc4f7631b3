// Kernels that misuse warps, grids and the heap, or that only one warp size can run.
#include <cooperative_groups.h>

__global__ void waits_for_absent_lanes(int *out) {
  if (threadIdx.x < 4)
    *out = __shfl_sync(0xff, 1, 0);
  __syncthreads();
}

__global__ void names_half_a_warp(int *out) {
  if (threadIdx.x % 32 < 16)
    out[threadIdx.x] = __ballot_sync(0xffff, 1) == 0xffff;
}

// Assumes, as CUDA code does, that 32 threads are a whole warp.
__global__ void syncs_the_first_32(int *out) {
  if (threadIdx.x < 32) {
    __syncwarp();
    out[threadIdx.x] = __reduce_add_sync(0xffffffff, 1);
  }
  __syncthreads();
}

__global__ void reads_an_absent_lane(int *out) {
  if (threadIdx.x < 2)
    out[threadIdx.x] = __shfl_down_sync(3, 5, 1);
}

__global__ void syncs_the_grid(int *) { cooperative_groups::this_grid().sync(); }

__global__ void syncs_some_blocks(int *) {
  if (blockIdx.x != 1)
    cooperative_groups::this_grid().sync();
}

__global__ void frees_twice(int *) {
  void *const piece = malloc(4);
  free(piece);
  free(piece);
}

// The last allocation fits only if the heap has merged the freed pieces.
__global__ void fills_the_heap(int *out) {
  constexpr size_t mebibyte = 1 << 20;
  char *pieces[9];
  for (char *&piece : pieces)
    piece = new char[mebibyte];
  out[0] = pieces[7] != nullptr && pieces[8] == nullptr;
  out[1] = pieces[0][5];
  for (int step = 0; step < 8; ++step)
    delete[] pieces[step * 3 % 8];
  out[2] = malloc(8 * mebibyte) != nullptr;
}

__global__ void reads_dynamic_shared(int *out) {
  out[threadIdx.x] = static_cast<int *>(hipscen::dynamic_shared())[threadIdx.x * 2];
}
