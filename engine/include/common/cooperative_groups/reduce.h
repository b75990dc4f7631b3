// CUDA's `reduce` over a tile or a group of coalesced threads, for HIP and the CPU device.
#ifndef HIPSCEN_GROUP_REDUCE
#define HIPSCEN_GROUP_REDUCE

#include <cooperative_groups.h>

namespace cooperative_groups {

#define HIPSCEN_OPERATOR(name, result)                                                             \
  template <class Value> struct name {                                                             \
    __device__ Value operator()(Value a, Value b) const { return result; }                         \
  };
HIPSCEN_OPERATOR(plus, a + b)
HIPSCEN_OPERATOR(less, b < a ? b : a)
HIPSCEN_OPERATOR(greater, a < b ? b : a)
HIPSCEN_OPERATOR(bit_and, (a & b))
HIPSCEN_OPERATOR(bit_or, a | b)
HIPSCEN_OPERATOR(bit_xor, a ^ b)
#undef HIPSCEN_OPERATOR

// A tree reduction into rank 0, whose result is then broadcast.
template <class Group, class Value, class Operator>
__device__ Value reduce(const Group &group, Value value, Operator combine) {
  const unsigned count = group.size(), rank = group.thread_rank();
  for (unsigned gap = count > 1 ? 1u << (31 - __builtin_clz(count - 1)) : 0; gap != 0; gap /= 2) {
    const Value other = group.shfl_down(value, gap);
    if (rank < gap && rank + gap < count)
      value = combine(value, other);
  }
  return group.shfl(value, 0);
}

} // namespace cooperative_groups

#endif
