// In lockstep, the CPU device's mode that keeps a warp's lanes together, makes a lane wait for its
// warp after each loop iteration and at each volatile access. compile/host/lockstep.rs adds calls.
#pragma once

#include <hipscen/ordering.h>
#include <hipscen/warps.h>

extern "C" void hipscen_end_of_iteration() {
  if (hipscen::fiber)
    hipscen::wait(hipscen::Kind::loop);
}

namespace hipscen {

static inline void before_volatile(const volatile void *address, size_t size) {
  hipscen_needs_lockstep();
  yield_to_others(address, size);
}

constexpr bool never() { return false; }

} // namespace hipscen

#ifndef __clang__
// This dead branch separates a `do` from a loop that starts with it. g++ would give both one label.
#define do                                                                                         \
  if (hipscen::never()) {                                                                          \
  } else                                                                                           \
    do
#endif

#ifdef HIPSCEN_VOLATILE

#define HIPSCEN_ACCESS(size)                                                                       \
  extern "C" void hipscen_volatile_##size(void *address) {                                         \
    hipscen::before_volatile(address, size);                                                       \
  }
HIPSCEN_ACCESS(1)
HIPSCEN_ACCESS(2)
HIPSCEN_ACCESS(4)
HIPSCEN_ACCESS(8)
HIPSCEN_ACCESS(16)
#undef HIPSCEN_ACCESS

// ThreadSanitizer's pass hooks the volatile accesses. g++'s also turns atomics into calls of these.
#ifndef __clang__
#define HIPSCEN_PLAIN extern "C" __attribute__((no_sanitize_thread))
#define HIPSCEN_UPDATE(bits, name, operation)                                                      \
  HIPSCEN_PLAIN uint##bits##_t hipscen_atomic##bits##_##name(uint##bits##_t *cell,                 \
                                                             uint##bits##_t value) {               \
    return __atomic_##operation(cell, value, __ATOMIC_SEQ_CST);                                    \
  }
#define HIPSCEN_COMPARE(bits, name)                                                                \
  HIPSCEN_PLAIN bool hipscen_atomic##bits##_##name(uint##bits##_t *cell, uint##bits##_t *expected, \
                                                   uint##bits##_t value) {                         \
    return __atomic_compare_exchange_n(cell, expected, value, false, __ATOMIC_SEQ_CST,             \
                                       __ATOMIC_SEQ_CST);                                          \
  }
#define HIPSCEN_ATOMICS(bits)                                                                      \
  HIPSCEN_PLAIN uint##bits##_t hipscen_atomic##bits##_load(uint##bits##_t *cell) {                 \
    return __atomic_load_n(cell, __ATOMIC_SEQ_CST);                                                \
  }                                                                                                \
  HIPSCEN_UPDATE(bits, store, exchange_n)                                                          \
  HIPSCEN_UPDATE(bits, exchange, exchange_n)                                                       \
  HIPSCEN_UPDATE(bits, fetch_add, fetch_add)                                                       \
  HIPSCEN_UPDATE(bits, fetch_sub, fetch_sub)                                                       \
  HIPSCEN_UPDATE(bits, fetch_and, fetch_and)                                                       \
  HIPSCEN_UPDATE(bits, fetch_or, fetch_or)                                                         \
  HIPSCEN_UPDATE(bits, fetch_xor, fetch_xor)                                                       \
  HIPSCEN_UPDATE(bits, fetch_nand, fetch_nand)                                                     \
  HIPSCEN_COMPARE(bits, compare_exchange_strong)                                                   \
  HIPSCEN_COMPARE(bits, compare_exchange_weak)
HIPSCEN_ATOMICS(8)
HIPSCEN_ATOMICS(16)
HIPSCEN_ATOMICS(32)
HIPSCEN_ATOMICS(64)
HIPSCEN_PLAIN void hipscen_atomic_thread_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
HIPSCEN_PLAIN void hipscen_atomic_signal_fence() {}
#undef HIPSCEN_ATOMICS
#undef HIPSCEN_COMPARE
#undef HIPSCEN_UPDATE
#undef HIPSCEN_PLAIN
#endif

#endif
