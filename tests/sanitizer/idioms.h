// Correct code that a careless sanitizer would report.
#include "trial.h"

#include <hip/hip_cooperative_groups.h>

TRIAL(fence_then_barrier_then_signal) {
  __shared__ bool is_last;
  in[i] = 1;
  __threadfence();
  __syncthreads();
  if (t == 0)
    is_last = atomicAdd(out, 1) == 1;
  __syncthreads();
  if (is_last)
    blank[t] = in[t] + in[width + t];
}

TRIAL(barrier_then_fence_then_flag) {
  volatile int *flag = out;
  if (blockIdx.x == 0)
    blank[t] = t;
  __syncthreads();
  if (i == 0) {
    __threadfence();
    *flag = 1;
  } else if (i == width) {
    while (*flag == 0) {
    }
  }
  __syncthreads();
  in[i] = blank[width - 1 - t];
}

TRIAL(lock_in_shared_memory) {
  __shared__ int lock, sum;
  if (t == 0)
    lock = sum = 0;
  __syncthreads();
  for (bool is_done = t % 8 != 0; !is_done;) {
    if (atomicCAS(&lock, 0, 1) == 0) {
      sum += t;
      __threadfence_block();
      atomicExch(&lock, 0);
      is_done = true;
    }
  }
  __syncthreads();
  out[i] = sum;
}

TRIAL(release_and_acquire) {
  if (i == 0) {
    blank[0] = 1;
    __hip_atomic_store(out, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  } else if (i == width) {
    while (__hip_atomic_load(out, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
    }
    out[1] = blank[0];
  }
}

TRIAL(guess_then_compare_and_swap) {
  int seen = *out, expected;
  do {
    expected = seen;
    seen = atomicCAS(out, expected, expected + in[i]);
  } while (seen != expected);
}

TRIAL(volatile_reduction) {
  __shared__ int sums[width];
  sums[t] = in[i];
  __syncthreads();
  if (t < 32) {
    volatile int *lanes = sums;
    for (int gap = 32; gap > 0; gap /= 2)
      lanes[t] += lanes[t + gap];
  }
  if (t == 0)
    out[i] = sums[0];
}

TRIAL(shuffles_that_drop_what_they_miss) {
  int sum = in[i];
  sum += __shfl_down_sync(ALL, sum, 1);
  if (t < 16) {
    for (int gap = 8; gap > 0; gap /= 2)
      sum += __shfl_down_sync(0xffff, sum, gap);
  }
  if (t == 0)
    out[i] = sum;
}

TRIAL(tiles) {
  __shared__ int values[width];
  const auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  values[t] = t;
  tile.sync();
  out[i] = values[t ^ 7];
}

TRIAL(return_before_barrier) {
  __shared__ int tile[width];
  tile[t] = t;
  if (t >= 100) {
    out[i] = -1;
    return;
  }
  __syncthreads();
  out[i] = tile[width - 1 - t];
}

TRIAL(same_value_from_all) { *blank = 1; }

TRIAL(same_value_after_a_reset) {
  __shared__ int found;
  if (t == 0)
    found = in[0];
  __syncthreads();
  const int4 same = {1, 2, 3, 4};
  for (int again = 0; again < 3; again++) {
    found = 1;
    *reinterpret_cast<int4 *>(blank) = same;
    memcpy(blank + 4, &same, sizeof same);
    reinterpret_cast<char *>(blank)[33] = 1;
  }
}

TRIAL(neighbouring_bytes) { reinterpret_cast<char *>(blank)[i] = t; }

__device__ Tagged tagged(int value) {
  Tagged made;
  made.tag = 1;
  made.value = value;
  return made;
}

TRIAL(padding_and_whole_copies) {
  __shared__ Tagged items[width], spare[width];
  items[t] = tagged(t);
  spare[t] = reinterpret_cast<Tagged *>(blank)[t];
  __syncthreads();
  const Tagged item = items[width - 1 - t];
  float4 partial;
  partial.x = item.value;
  const float4 copy = partial;
  out[i] = value_of(item) + item.tag + copy.x;
}

TRIAL(rows_of_local_arrays) {
  int even[4], odd[4], *rows[] = {even, odd}, sum = 0;
  for (int k = 0; k < 8; ++k)
    rows[k / 4][k % 4] = k;
  const auto add = [&](const int &term) { sum += term; };
  for (int k = 0; k < 4; ++k)
    add(even[k] * odd[k]);
  out[i] = sum + "text"[t % 4];
}
