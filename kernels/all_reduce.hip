// An all-reduce in one launch on each device. The kernels meet through each other's memory.
#include "stopwatch.h"

// Waits until every device has arrived, or else gives up, so that a missing one is no hang.
__device__ bool meet(int *const *arrivals, int rank, int ranks, long long patience) {
  __shared__ bool all_came;
  // What this block has written must be there for whoever sees its arrival.
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int peer = 0; peer < ranks; ++peer)
      atomicExch_system(&arrivals[peer][rank], 1);
    Stopwatch watch;
    int seen = 0;
    while (seen < ranks && watch.elapsed() < patience)
      seen += atomicAdd_system(&arrivals[rank][seen], 0);
    all_came = seen == ranks;
    __threadfence_system();
  }
  __syncthreads();
  return all_came;
}

// One block for each device. An inbox has a row of n for each device.
__global__ void all_reduce(int *total, const int *own, int *const *inboxes, int *const *arrivals,
                           int rank, int ranks, int n, long long patience) {
  for (int peer = 0; peer < ranks; ++peer)
    for (int i = threadIdx.x; i < n; i += blockDim.x)
      inboxes[peer][rank * n + i] = own[i];
  if (!meet(arrivals, rank, ranks, patience))
    return;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    int sum = 0;
    for (int peer = 0; peer < ranks; ++peer)
      sum += inboxes[rank][peer * n + i];
    total[i] = sum;
  }
}
