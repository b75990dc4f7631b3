// CUDA's `memcpy_async` for a group. Each thread copies synchronously, so `wait` is only a barrier.
#ifndef HIPSCEN_GROUP_COPY
#define HIPSCEN_GROUP_COPY

#include <cooperative_groups.h>

namespace cooperative_groups {

template <class Group>
__device__ void memcpy_async(const Group &group, void *to, const void *from, size_t bytes) {
  for (size_t at = group.thread_rank(); at < bytes; at += group.size())
    static_cast<char *>(to)[at] = static_cast<const char *>(from)[at];
}

template <class Group, class Element>
__device__ void memcpy_async(const Group &group, Element *to, size_t room, const Element *from,
                             size_t count) {
  memcpy_async(group, to, from, (room < count ? room : count) * sizeof(Element));
}

template <class Group> __device__ void wait(const Group &group) { group.sync(); }
template <unsigned, class Group> __device__ void wait_prior(const Group &group) { group.sync(); }

} // namespace cooperative_groups

#endif
