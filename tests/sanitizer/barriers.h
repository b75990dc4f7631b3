// Barriers and warp operations that some of their threads do not reach.
#include "trial.h"

TRIAL(barrier_in_each_branch) {
  if (t < 64 || !bug) {
    out[i] = in[0];
    __syncthreads(); // <- divergent_barrier: thread 0 waits
    out[i] += in[2];
  } else {
    __syncthreads(); // <-
    out[i] = in[1];
  }
}

TRIAL(barrier_in_uneven_loop) {
  for (int k = 0; k < 2 + bug * (t % 2); ++k)
    __syncthreads(); // <- divergent_barrier: thread 1
  __syncthreads();   // <-
}

__device__ void wait_for_all() { __syncthreads(); }

TRIAL(barrier_by_two_calls) {
  if (t % 2 == 0 || !bug)
    wait_for_all(); // <- divergent_barrier: thread 0 waits
  else
    wait_for_all(); // <-
}

TRIAL(shuffle_outside_mask) {
  if (t % warpSize < 16)
    out[i] = __shfl_sync(0xffff, in[i], bug ? 20 : 10); // <- inactive_lane: lane 20
}

TRIAL(shuffle_from_returned_lane) {
  if (bug && t % warpSize >= 24)
    return;
  int sum = in[i];
  for (int gap = 16; gap > 0; gap /= 2)
    sum += __shfl_down_sync(ALL, sum, gap); // <- inactive_lane: thread 0 then writes
  if (t == 0)
    out[i] = sum;
}

TRIAL(lane_outside_own_mask) {
  if (t % warpSize < 16 + bug)
    out[i] = __shfl_sync(0xffff, in[i], 0); // <- inactive_lane: not in its own mask
}
