// The core of HIP's device language, for a clang that has none of the vendor's headers.

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#define __forceinline__ inline __attribute__((always_inline))

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

#include <hipscen/vector_types.h>

#include <hipscen/vector_operators.h>

#define HIPSCEN_INDEX(name, read)                                                                  \
  __device__ __forceinline__ dim3 hipscen_##name() { return {read(x), read(y), read(z)}; }
HIPSCEN_INDEX(thread, HIPSCEN_THREAD)
HIPSCEN_INDEX(block, HIPSCEN_BLOCK)
HIPSCEN_INDEX(block_size, HIPSCEN_BLOCK_SIZE)
HIPSCEN_INDEX(grid_size, HIPSCEN_GRID_SIZE)
#define threadIdx hipscen_thread()
#define blockIdx hipscen_block()
#define blockDim hipscen_block_size()
#define gridDim hipscen_grid_size()

__device__ inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
__device__ inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }

// Keeps an argument out of deduction, so that it converts as it would for an overload.
template <class Type> struct hipscen_identity {
  using type = Type;
};
template <class Type> using hipscen_same = typename hipscen_identity<Type>::type;

#define HIPSCEN_ATOMIC(name, operation, scope)                                                     \
  template <class Type> __device__ Type name(Type *cell, hipscen_same<Type> value) {               \
    return __scoped_atomic_##operation(cell, value, __ATOMIC_RELAXED, scope);                      \
  }

#define HIPSCEN_ATOMICS(ending, scope)                                                             \
  HIPSCEN_ATOMIC(atomicAdd##ending, fetch_add, scope)                                              \
  HIPSCEN_ATOMIC(atomicSub##ending, fetch_sub, scope)                                              \
  HIPSCEN_ATOMIC(atomicMin##ending, fetch_min, scope)                                              \
  HIPSCEN_ATOMIC(atomicMax##ending, fetch_max, scope)                                              \
  HIPSCEN_ATOMIC(atomicAnd##ending, fetch_and, scope)                                              \
  HIPSCEN_ATOMIC(atomicOr##ending, fetch_or, scope)                                                \
  HIPSCEN_ATOMIC(atomicXor##ending, fetch_xor, scope)                                              \
  template <class Type> __device__ Type atomicExch##ending(Type *cell, hipscen_same<Type> value) { \
    Type old;                                                                                      \
    __scoped_atomic_exchange(cell, &value, &old, __ATOMIC_RELAXED, scope);                         \
    return old;                                                                                    \
  }                                                                                                \
  template <class Type>                                                                            \
  __device__ Type atomicCAS##ending(Type *cell, hipscen_same<Type> expected,                       \
                                    hipscen_same<Type> value) {                                    \
    __scoped_atomic_compare_exchange(cell, &expected, &value, false, __ATOMIC_RELAXED,             \
                                     __ATOMIC_RELAXED, scope);                                     \
    return expected;                                                                               \
  }

HIPSCEN_ATOMICS(, __MEMORY_SCOPE_DEVICE)
HIPSCEN_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
HIPSCEN_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)

template <class Type> __device__ Type hipscen_of_lane(unsigned mask, Type value, int lane) {
  int words[(sizeof(Type) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(Type));
  for (int &word : words)
    word = hipscen_word_of_lane(word, lane, mask);
  __builtin_memcpy(&value, words, sizeof(Type));
  return value;
}

// A warp is cut into groups of `width` lanes. A lane whose source is out of reach keeps its value.
template <class Type>
__device__ Type __shfl_sync(unsigned mask, Type value, int lane, int width = warpSize) {
  return hipscen_of_lane(mask, value, (hipscen_lane() & -width) + (lane & (width - 1)));
}
template <class Type>
__device__ Type __shfl_up_sync(unsigned mask, Type value, unsigned gap, int width = warpSize) {
  const int self = hipscen_lane();
  return hipscen_of_lane(mask, value, gap <= unsigned(self % width) ? self - int(gap) : self);
}
template <class Type>
__device__ Type __shfl_down_sync(unsigned mask, Type value, unsigned gap, int width = warpSize) {
  const int self = hipscen_lane();
  return hipscen_of_lane(mask, value,
                         gap < unsigned(width - self % width) ? self + int(gap) : self);
}
template <class Type>
__device__ Type __shfl_xor_sync(unsigned mask, Type value, int bits, int width = warpSize) {
  const int self = hipscen_lane(), other = self ^ bits;
  return hipscen_of_lane(mask, value, other < (self & -width) + width ? other : self);
}
