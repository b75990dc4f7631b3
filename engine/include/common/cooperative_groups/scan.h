// CUDA's scans over a tile or a group of coalesced threads, for HIP and the CPU device.
#ifndef HIPSCEN_GROUP_SCAN
#define HIPSCEN_GROUP_SCAN

#include <cooperative_groups/reduce.h>

namespace cooperative_groups {

template <class Group, class Value, class Operator = plus<Value>>
__device__ Value inclusive_scan(const Group &group, Value value, Operator combine = {}) {
  for (unsigned gap = 1; gap < group.size(); gap *= 2) {
    const Value earlier = group.shfl_up(value, gap);
    if (gap <= group.thread_rank())
      value = combine(value, earlier);
  }
  return value;
}

template <class Group, class Value, class Operator = plus<Value>>
__device__ Value exclusive_scan(const Group &group, Value value, Operator combine = {}) {
  const Value earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? Value{} : earlier;
}

} // namespace cooperative_groups

#endif
