// Warp operations with masks, and counting barriers.
#include "lanes.h"

// A block's place in the grid picks the distance and the width.
__global__ void shuffle(int *indexed, int *up, int *down, int *crossed, const int *distances) {
  const int distance = distances[blockIdx.x], width = 1 << blockIdx.y;
  const int at = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  indexed[at] = __shfl_sync(0xffffffff, at, distance - 1, width);
  up[at] = __shfl_up_sync(0xffffffff, at, distance, width);
  down[at] = __shfl_down_sync(0xffffffff, at, distance, width);
  crossed[at] = __shfl_xor_sync(0xffffffff, at, distance, width);
}

template <class Type> __global__ void swap_neighbours(Type *values) {
  const Lanes whole_warp = ~0ull >> (64 - warpSize);
  values[threadIdx.x] = __shfl_xor_sync(whole_warp, values[threadIdx.x], 1);
}

// Every third lane makes a team, and each team has its own mask.
__global__ void vote(Lanes *out, const int *values, const float *zeros) {
  Rows rows(out);
  const int value = values[own_rank()];
  rows.put(__lane_id());
  rows.put(__ballot_sync(0xffffffff, value & 4));
  const Lanes team = __match_any_sync(0xffffffff, __lane_id() % 3);
  rows.put(team);
  rows.put(__ballot_sync(team, value & 4));
  rows.put(__any_sync(team, __lane_id() == 4) + 2 * __all_sync(team, __lane_id() != 5) +
           4 * __uni_sync(team, __lane_id() == 6));
  rows.put(__shfl_sync(team, own_rank(), __lane_id() % 3));
  rows.put(__match_any_sync(0xffffffff, Lanes(value & 3) << 40));
  rows.put(__match_any_sync(0xffffffff, zeros[own_rank()]));
  int all_same;
  rows.put(__match_all_sync(team, __lane_id() == 7 ? 0.5 : 1.5, &all_same));
  rows.put(all_same);
  rows.put(__syncthreads_count(value & 4));
  rows.put(__syncthreads_and(value | 1) + 2 * __syncthreads_and(own_rank() != 40) +
           4 * __syncthreads_or(0) + 8 * __syncthreads_or(own_rank() == 40));
}

__global__ void reduce(long long *out, const int *values) {
  Rows rows(out);
  const int value = values[own_rank()];
  const Lanes team = __match_any_sync(0xffffffff, __lane_id() % 3);
  rows.put(__reduce_add_sync(team, value));
  rows.put(__reduce_min_sync(team, value));
  rows.put(__reduce_max_sync(team, value));
  rows.put(__reduce_add_sync(0xffffffff, unsigned(value)));
  rows.put(__reduce_min_sync(team, unsigned(value)));
  rows.put(__reduce_max_sync(team, unsigned(value)));
  rows.put(__reduce_or_sync(team, 1u << __lane_id() % 32));
  rows.put(__reduce_and_sync(team, ~(1u << __lane_id() % 32)));
  rows.put(__reduce_xor_sync(team, 5u));
}

// Each lane reads what the next one wrote. Then most leave, and hold up no one.
__global__ void pass_on(int *out) {
  __shared__ int slots[256];
  Rows rows(out);
  slots[own_rank()] = 3 * own_rank();
  __syncwarp();
  rows.put(slots[own_rank() ^ 1]);
  if (own_rank() % 4 != 0)
    return;
  rows.put(__shfl_xor_sync(0xffffffff, own_rank(), 4));
  rows.put(__syncthreads_count(1));
}
