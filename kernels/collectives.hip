// What programs build from warp functions. Every warp must be full.
#include <hip/hip_runtime.h>

// Running totals within each `width` lanes.
template <class T> __global__ void scan_lanes(T *totals, const T *values, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  T total = values[i];
  for (int distance = 1; distance < width; distance *= 2) {
    const T earlier = __shfl_up_sync(0xffffffff, total, distance, width);
    if (i % width >= distance)
      total += earlier;
  }
  totals[i] = total;
}

// Each warp moves its values that are below `limit` to the start of its row, in order.
__global__ void compact(int *rows, int *counts, const int *values, int limit) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = __lane_id();
  const bool is_kept = values[i] < limit;
  const unsigned long long kept = __ballot_sync(0xffffffff, is_kept);
  if (is_kept)
    rows[i - lane + __popcll(kept & ((1ull << lane) - 1))] = values[i];
  if (lane == 0)
    counts[i / warpSize] = __popcll(kept);
}
