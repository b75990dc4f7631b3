// Data races: conflicting accesses that no barrier, fence or atomic orders.
#include "trial.h"

#include <hip/hip_cooperative_groups.h>

TRIAL(no_barrier_after_write) {
  __shared__ int tile[width];
  tile[t] = in[i]; // <- race: on shared `tile[
  if (!bug)
    __syncthreads();
  out[i] = tile[width - 1 - t]; // <-
}

TRIAL(no_barrier_after_read) {
  __shared__ int tile[width];
  for (int round = 0; round < 2; ++round) {
    tile[t] = in[i] + round; // <- race: on shared `tile[
    __syncthreads();
    out[i] += tile[width - 1 - t]; // <-
    if (!bug)
      __syncthreads();
  }
}

TRIAL(no_syncwarp) {
  __shared__ int tile[width];
  tile[t] = in[i]; // <- race: on shared `tile[
  if (!bug)
    __syncwarp();
  out[i] = tile[t ^ 1]; // <-
}

TRIAL(syncwarp_across_warps) {
  __shared__ int tile[width];
  tile[t] = in[i]; // <- race: on shared `tile[
  __syncwarp();
  out[i] = tile[t ^ (bug ? 64 : 2)]; // <-
}

TRIAL(two_writers) {
  __shared__ int winner;
  winner = bug ? t : 7; // <- race: on shared `winner`
  __syncthreads();
  out[i] = winner;
}

TRIAL(overlapping_bytes) {
  __shared__ __align__(2) char text[width + 2];
  if (t % 2 == 0)
    *reinterpret_cast<short *>(text + t) = 0x101; // <- race: on shared `text[1]`
  else if (bug)
    text[t] = 2; // <-
  __syncthreads();
  out[i] = text[t];
}

TRIAL(cleared_late) {
  __shared__ int bins[4];
  if (t < 4)
    bins[t] = 0; // <- race: on shared `bins[
  if (!bug)
    __syncthreads();
  atomicAdd(&bins[t % 4], 1); // <-
  __syncthreads();
  out[i] = bins[0];
}

TRIAL(read_before_atomics_end) {
  __shared__ int sum;
  if (t == 0)
    sum = 0;
  __syncthreads();
  atomicAdd(&sum, t); // <- race: on shared `sum`
  if (!bug)
    __syncthreads();
  out[i] = sum; // <-
}

TRIAL(global_within_block) {
  in[i] = t; // <- race: on `source[
  if (!bug)
    __syncthreads();
  out[i] = in[i ^ 64]; // <-
}

TRIAL(lost_update) {
  if (t == 0 && bug)
    out[0] += 1; // <- race: on `out[0]`
  else if (t == 0)
    atomicAdd(out, 1);
}

TRIAL(barrier_across_blocks) {
  in[i] = t; // <- race: of block 1
  __syncthreads();
  out[i] = in[i ^ (bug ? width : 1)]; // <-
}

TRIAL(struct_copies) {
  Tagged *items = reinterpret_cast<Tagged *>(out);
  if (t == 0)
    items[bug ? 0 : blockIdx.x] = Tagged{1, i + 1}; // <- race: on `out[
}

TRIAL(block_scope_atomic) {
  atomicAdd_block(out + (bug ? 0 : blockIdx.x), 1); // <- race: block-scope atomic
}

TRIAL(last_block_with_no_fence) {
  if (t == 0) {
    in[blockIdx.x] = 5; // <- race: on `source[
    if (!bug)
      __threadfence();
    if (atomicAdd(out, 1) == 1)
      out[1] = in[0] + in[1]; // <-
  }
}

TRIAL(fence_for_block_only) {
  if (t == 0) {
    in[blockIdx.x] = 5; // <- race: on `source[
    bug ? __threadfence_block() : __threadfence();
    if (atomicAdd(out, 1) == 1)
      out[1] = in[0] + in[1]; // <-
  }
}

TRIAL(write_after_fence) {
  if (t == 0) {
    __threadfence();
    in[blockIdx.x] = 5; // <- race: on `source[
    if (!bug)
      __threadfence();
    if (atomicAdd(out, 1) == 1)
      out[1] = in[0] + in[1]; // <-
  }
}

TRIAL(unlock_with_no_fence) {
  if (t == 0) {
    while (atomicCAS(out, 0, 1) != 0) {
    }
    __threadfence();
    out[1] += 1; // <- race: on `out[1]`
    if (!bug)
      __threadfence();
    atomicExch(out, 0);
  }
}

TRIAL(no_second_grid_sync) {
  const auto grid = cooperative_groups::this_grid();
  in[i] = 1;
  grid.sync();
  out[i] = in[i ^ width]; // <- race: on `source[
  if (!bug)
    grid.sync();
  in[i] = 2; // <-
}

TRIAL(read_before_same_value) {
  if (i == 0 && bug)
    out[1] = out[0]; // <- race: on `out[0]`
  out[0] = 1;        // <-
}

TRIAL(other_value_before_same_value) {
  if (i == 0 && bug)
    out[0] = 2; // <- race: on `out[0]`
  for (int again = 0; again < 3; again++)
    out[0] = 1;
}

TRIAL(other_value_in_another_block) {
  if (t == 0 && i == width && bug)
    out[0] = 2; // <- race: on `out[0]`
  if (t == 0)
    out[0] = 1; // <-
}
