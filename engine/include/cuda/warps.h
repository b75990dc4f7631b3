// HIP's warp functions and wall clock on CUDA. They are templates, so that a user's overloads win.

template <class = void> __device__ unsigned __lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// In nanoseconds.
template <class = void> __device__ long long wall_clock64() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

template <class Value, class... None>
__device__ unsigned long long __match_any(Value value, None... none) {
  return __match_any_sync(__activemask(), value, none...);
}

template <class Value, class... None>
__device__ unsigned long long __match_all(Value value, int *all_same, None... none) {
  return __match_all_sync(__activemask(), value, all_same, none...);
}
