// CUDA's warp functions, where HIP lacks them or refuses a mask of 32 bits. Each one converts its
// mask, is a template or has an empty pack, so overload resolution prefers HIP's or the user's.
#ifdef __AMDGCN__

namespace hipscen {

// A wavefront cannot wait for inactive lanes. So a full mask means the active lanes, and any other
// mask traps if it leaves out the caller or names an inactive lane.
struct Mask {
  unsigned long long lanes;

  template <class Bits> __device__ Mask(Bits bits) {
    const unsigned long long here = __ballot(1);
    const unsigned long long all = sizeof(Bits) < 8 || warpSize == 32 ? ~0u : ~0ull;
    lanes = (bits & all) == all ? here : bits & all;
    if ((lanes & ~here) != 0 || (lanes >> own_lane() & 1) == 0)
      __builtin_trap();
  }

  __device__ static unsigned own_lane() {
    return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
  }

  // Folds the values of these lanes, lowest first.
  template <class Value, class Result, class Step>
  __device__ Result fold(Value value, Result result, Step step) const {
    for (unsigned long long left = lanes; left != 0; left &= left - 1)
      result = step(result, __shfl(value, __builtin_ctzll(left)), left & -left);
    return result;
  }
};

} // namespace hipscen

#define HIPSCEN_SHUFFLE(name, Source)                                                              \
  template <class Value>                                                                           \
  __device__ auto name##_sync(hipscen::Mask, Value value, Source source, int lanes = warpSize) {   \
    return name(value, source, lanes);                                                             \
  }
#ifndef __shfl
HIPSCEN_SHUFFLE(__shfl, int)
HIPSCEN_SHUFFLE(__shfl_up, unsigned)
HIPSCEN_SHUFFLE(__shfl_down, unsigned)
HIPSCEN_SHUFFLE(__shfl_xor, int)
#endif
#undef HIPSCEN_SHUFFLE

template <class = void> __device__ unsigned long long __activemask() { return __ballot(1); }

template <class = void> __device__ void __syncwarp(hipscen::Mask = ~0ull) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

__device__ inline unsigned long long __ballot_sync(hipscen::Mask mask, int vote) {
  return __ballot(vote) & mask.lanes;
}
__device__ inline int __any_sync(hipscen::Mask mask, int vote) {
  return (__ballot(vote) & mask.lanes) != 0;
}
__device__ inline int __all_sync(hipscen::Mask mask, int vote) {
  return (__ballot(!vote) & mask.lanes) == 0;
}
__device__ inline int __uni_sync(hipscen::Mask mask, int vote) {
  const unsigned long long votes = __ballot(vote) & mask.lanes;
  return votes == 0 || votes == mask.lanes;
}

template <class Value>
__device__ unsigned long long __match_any_sync(hipscen::Mask mask, Value value) {
  static_assert(sizeof(Value) <= 8, "a match takes a value of up to 8 bytes");
  unsigned long long own = 0;
  __builtin_memcpy(&own, &value, sizeof value);
  return mask.fold(own, 0ull, [own](auto alike, auto other, auto lane) {
    return other == own ? alike | lane : alike;
  });
}

template <class Value>
__device__ unsigned long long __match_all_sync(hipscen::Mask mask, Value value, int *all_same) {
  *all_same = __match_any_sync(mask.lanes, value) == mask.lanes;
  return *all_same ? mask.lanes : 0;
}

template <class Value, class... None>
__device__ unsigned long long __match_any(Value value, None...) {
  return __match_any_sync(__ballot(1), value);
}
template <class Value, class... None>
__device__ unsigned long long __match_all(Value value, int *all_same, None...) {
  return __match_all_sync(__ballot(1), value, all_same);
}

#define HIPSCEN_REDUCTIONS(each)                                                                   \
  each(add, int, 0, int(unsigned(a) + unsigned(b)));                                               \
  each(min, int, value, b < a ? b : a);                                                            \
  each(max, int, value, a < b ? b : a);                                                            \
  each(add, unsigned, 0, a + b);                                                                   \
  each(min, unsigned, value, b < a ? b : a);                                                       \
  each(max, unsigned, value, a < b ? b : a);                                                       \
  each(and, unsigned, value, (a & b));                                                             \
  each(or, unsigned, value, a | b);                                                                \
  each(xor, unsigned, 0, a ^ b)

#define HIPSCEN_REDUCE(name, Value, start, step)                                                   \
  template <class = void>                                                                          \
  __device__ Value __reduce_##name##_sync(hipscen::Mask mask, Value value) {                       \
    return mask.fold(value, Value(start), [](Value a, Value b, auto) { return step; });            \
  }                                                                                                \
  static_assert(true, "")
HIPSCEN_REDUCTIONS(HIPSCEN_REDUCE);
#undef HIPSCEN_REDUCE

// Where HIP has these functions, it refuses masks of 32 bits. These overloads widen the mask.
#if defined(HIP_ENABLE_WARP_SYNC_BUILTINS) ||                                                      \
    (HIP_VERSION_MAJOR >= 7 && !defined(HIP_DISABLE_WARP_SYNC_BUILTINS))
#define HIPSCEN_WIDEN_FROM(Bits, name, Value, ...)                                                 \
  template <class Operand = int, class... None>                                                    \
  __device__ auto name(Bits mask, Value value, ##__VA_ARGS__, None...)
#define HIPSCEN_WIDEN(name, arguments, ...)                                                        \
  HIPSCEN_WIDEN_FROM(int, name, __VA_ARGS__) { return name arguments; }                            \
  HIPSCEN_WIDEN_FROM(unsigned, name, __VA_ARGS__) { return name arguments; }
#define HIPSCEN_WIDE hipscen::Mask(mask).lanes
#define HIPSCEN_SHUFFLE(name, Source)                                                              \
  HIPSCEN_WIDEN(name, (HIPSCEN_WIDE, value, source, lanes), Operand, Source source,                \
                int lanes = warpSize)
HIPSCEN_SHUFFLE(__shfl_sync, int)
HIPSCEN_SHUFFLE(__shfl_up_sync, unsigned)
HIPSCEN_SHUFFLE(__shfl_down_sync, unsigned)
HIPSCEN_SHUFFLE(__shfl_xor_sync, int)
HIPSCEN_WIDEN(__ballot_sync, (HIPSCEN_WIDE, value), int)
HIPSCEN_WIDEN(__any_sync, (HIPSCEN_WIDE, value), int)
HIPSCEN_WIDEN(__all_sync, (HIPSCEN_WIDE, value), int)
HIPSCEN_WIDEN(__match_any_sync, (HIPSCEN_WIDE, value), Operand)
HIPSCEN_WIDEN(__match_all_sync, (HIPSCEN_WIDE, value, all_same), Operand, int *all_same)
#if HIP_VERSION_MAJOR >= 7
#define HIPSCEN_REDUCE(name, Value, ...)                                                           \
  HIPSCEN_WIDEN(__reduce_##name##_sync, (hipscen::Mask(mask), value), Value) static_assert(true, "")
HIPSCEN_REDUCTIONS(HIPSCEN_REDUCE);
#undef HIPSCEN_REDUCE
__device__ inline void __syncwarp(int mask) { __syncwarp(hipscen::Mask(mask)); }
__device__ inline void __syncwarp(unsigned mask) { __syncwarp(hipscen::Mask(mask)); }
#endif
#undef HIPSCEN_SHUFFLE
#undef HIPSCEN_WIDE
#undef HIPSCEN_WIDEN
#undef HIPSCEN_WIDEN_FROM
#endif
#undef HIPSCEN_REDUCTIONS

// `s_sleep(1)` takes 64 cycles. CUDA promises only to sleep at most twice as long as asked.
template <class = void> __device__ void __nanosleep(unsigned nanoseconds) {
  for (unsigned left = (nanoseconds < 1000000 ? nanoseconds : 1000000) / 48; left != 0; --left)
    __builtin_amdgcn_s_sleep(1);
}

// hiprtc has malloc but no `new`. With `gnu_inline` the user may still define these.
#if defined(__HIPCC_RTC__) && HIP_VERSION_MAJOR < 7
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winline-new-delete"
#define HIPSCEN_HEAP extern inline __attribute__((gnu_inline, always_inline)) __device__
HIPSCEN_HEAP void *operator new(size_t bytes) { return malloc(bytes); }
HIPSCEN_HEAP void *operator new[](size_t bytes) { return malloc(bytes); }
HIPSCEN_HEAP void operator delete(void *start) noexcept { free(start); }
HIPSCEN_HEAP void operator delete[](void *start) noexcept { free(start); }
HIPSCEN_HEAP void operator delete(void *start, size_t) noexcept { free(start); }
HIPSCEN_HEAP void operator delete[](void *start, size_t) noexcept { free(start); }
#undef HIPSCEN_HEAP
#pragma clang diagnostic pop
#endif

#endif
