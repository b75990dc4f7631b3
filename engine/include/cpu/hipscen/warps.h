// The CPU device's shuffles, votes, matches and reductions among the lanes of a warp.
#pragma once

#include <hipscen/threads.h>

// A marker: if a kernel can reach it, the module is compiled again to run warps' lanes in lockstep.
extern "C" inline __attribute__((noinline)) void hipscen_needs_lockstep() { __asm__(""); }

static inline unsigned __lane_id() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
}

namespace hipscen {

#if HIPSCEN_WARP_SIZE == 32
using LaneBits = unsigned;
#else
using LaneBits = unsigned long long;
#endif

// The lanes that take part in an operation.
struct Mask {
  Company company;
  uint64_t lanes;

  Mask(Company kind, uint64_t bits) : company(kind), lanes(bits) {}

  // A 32-bit mask cannot name lanes 32 to 63, so there a full one means every lane that arrives.
  template <class Bits> Mask(Bits bits) : Mask(Company::named, static_cast<uint64_t>(bits)) {
    if (sizeof(Bits) < sizeof lanes && (lanes = static_cast<uint32_t>(bits)) == 0xffffffff)
      *this = {warpSize == 32 ? Company::named : Company::available, ~uint64_t{0}};
  }

  Answer combine(Kind kind, uint64_t value = 0, uint64_t operand = 0) const {
    return wait(kind, value, operand, company, lanes);
  }
};

// The lanes that are running this very code together.
static inline Mask converged() {
  hipscen_needs_lockstep();
  return {Company::converged, 0};
}

template <size_t Offset = 0, class Value>
static inline Value from_lane(Mask mask, Value value, unsigned source) {
  constexpr size_t left = sizeof(Value) - Offset, size = left < 8 ? left : 8;
  char *const piece = reinterpret_cast<char *>(__builtin_addressof(value)) + Offset;
  uint64_t word = 0;
  __builtin_memcpy(&word, piece, size);
  word = mask.combine(Kind::shuffle, word, source % warpSize).value;
  __builtin_memcpy(piece, &word, size);
  if constexpr (left > 8)
    return from_lane<Offset + 8>(mask, value, source);
  else
    return value;
}

// A shuffle's distance. With 32 lanes only its low five bits count, as on NVIDIA's GPUs.
static inline unsigned reach(unsigned distance) {
  return warpSize == 32 ? distance % 32 : distance;
}

template <class Value> static inline uint64_t bits_to_match(Value value) {
  static_assert(sizeof(Value) <= 8, "a match takes a value of up to 8 bytes");
  uint64_t word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  return word;
}

} // namespace hipscen

// A warp is cut into groups of `lanes`. A lane whose source is out of reach keeps its own value.
template <class Value>
static inline Value __shfl_sync(hipscen::Mask mask, Value value, int source, int lanes = warpSize) {
  return hipscen::from_lane(mask, value, (__lane_id() & -lanes) + (source & (lanes - 1)));
}

template <class Value>
static inline Value __shfl_up_sync(hipscen::Mask mask, Value value, unsigned distance,
                                   int lanes = warpSize) {
  const unsigned self = __lane_id(), gap = hipscen::reach(distance);
  return hipscen::from_lane(mask, value, gap <= (self & (lanes - 1)) ? self - gap : self);
}

template <class Value>
static inline Value __shfl_down_sync(hipscen::Mask mask, Value value, unsigned distance,
                                     int lanes = warpSize) {
  const unsigned self = __lane_id(), gap = hipscen::reach(distance);
  return hipscen::from_lane(mask, value, gap < lanes - (self & (lanes - 1)) ? self + gap : self);
}

template <class Value>
static inline Value __shfl_xor_sync(hipscen::Mask mask, Value value, int bits,
                                    int lanes = warpSize) {
  const unsigned self = __lane_id(), other = self ^ hipscen::reach(bits);
  return hipscen::from_lane(mask, value, other < (self & -lanes) + lanes ? other : self);
}

static inline hipscen::LaneBits __ballot_sync(hipscen::Mask mask, int vote) {
  return static_cast<hipscen::LaneBits>(mask.combine(hipscen::Kind::ballot, vote != 0).value);
}
static inline int __any_sync(hipscen::Mask mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}
static inline int __all_sync(hipscen::Mask mask, int vote) { return !__any_sync(mask, !vote); }
static inline int __uni_sync(hipscen::Mask mask, int vote) {
  const hipscen::Answer answer = mask.combine(hipscen::Kind::ballot, vote != 0);
  return answer.value == 0 || answer.value == answer.lanes;
}

template <class Value>
static inline hipscen::LaneBits __match_any_sync(hipscen::Mask mask, Value value) {
  const hipscen::Answer answer = mask.combine(hipscen::Kind::match, hipscen::bits_to_match(value));
  return static_cast<hipscen::LaneBits>(answer.value);
}

template <class Value>
static inline hipscen::LaneBits __match_all_sync(hipscen::Mask mask, Value value, int *all_same) {
  const hipscen::Answer answer = mask.combine(hipscen::Kind::match, hipscen::bits_to_match(value));
  *all_same = answer.value == answer.lanes;
  return static_cast<hipscen::LaneBits>(*all_same ? answer.lanes : 0);
}

static inline void __syncwarp(hipscen::Mask mask = 0xffffffff) {
  mask.combine(hipscen::Kind::meet);
}

// The device reduces each value as a signed 64-bit integer.
#define HIPSCEN_REDUCE(name, kind, Value)                                                          \
  static inline Value name(hipscen::Mask mask, Value value) {                                      \
    return static_cast<Value>(mask.combine(hipscen::Kind::kind, value).value);                     \
  }
HIPSCEN_REDUCE(__reduce_add_sync, add, int)
HIPSCEN_REDUCE(__reduce_min_sync, min, int)
HIPSCEN_REDUCE(__reduce_max_sync, max, int)
HIPSCEN_REDUCE(__reduce_add_sync, add, unsigned)
HIPSCEN_REDUCE(__reduce_min_sync, min, unsigned)
HIPSCEN_REDUCE(__reduce_max_sync, max, unsigned)
HIPSCEN_REDUCE(__reduce_and_sync, all_bits, unsigned)
HIPSCEN_REDUCE(__reduce_or_sync, any_bits, unsigned)
HIPSCEN_REDUCE(__reduce_xor_sync, odd_bits, unsigned)
#undef HIPSCEN_REDUCE

static inline hipscen::LaneBits __activemask() {
  return static_cast<hipscen::LaneBits>(hipscen::converged().combine(hipscen::Kind::meet).lanes);
}

template <class Value> static inline Value __shfl(Value value, int source, int lanes = warpSize) {
  return __shfl_sync(hipscen::converged(), value, source, lanes);
}
template <class Value>
static inline Value __shfl_up(Value value, unsigned distance, int lanes = warpSize) {
  return __shfl_up_sync(hipscen::converged(), value, distance, lanes);
}
template <class Value>
static inline Value __shfl_down(Value value, unsigned distance, int lanes = warpSize) {
  return __shfl_down_sync(hipscen::converged(), value, distance, lanes);
}
template <class Value> static inline Value __shfl_xor(Value value, int bits, int lanes = warpSize) {
  return __shfl_xor_sync(hipscen::converged(), value, bits, lanes);
}

static inline unsigned long long __ballot(int vote) {
  return __ballot_sync(hipscen::converged(), vote);
}
static inline int __any(int vote) { return __any_sync(hipscen::converged(), vote); }
static inline int __all(int vote) { return __all_sync(hipscen::converged(), vote); }

template <class Value> static inline unsigned long long __match_any(Value value) {
  return __match_any_sync(hipscen::converged(), value);
}
template <class Value> static inline unsigned long long __match_all(Value value, int *all_same) {
  return __match_all_sync(hipscen::converged(), value, all_same);
}
