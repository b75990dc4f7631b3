// Makes atomics, fences and sleeps yield to the scheduler, so that a spinning thread lets others
// run. A scope is 0 for the block, 1 for the device and 2 for the system.
#pragma once

#include <hipscen/threads.h>

namespace hipscen {

// Lets other threads run. The device watches `address` to tell whether this thread is spinning.
static inline __attribute__((noinline)) void yield_to_others(const volatile void *address,
                                                             size_t size) {
#ifdef HIPSCEN_LOCKSTEP
  const Kind kind = Kind::step;
#else
  const Kind kind = Kind::pause;
#endif
  // `fiber` is null outside a kernel, as in a host object's constructor, where nothing can yield.
  if (fiber)
    wait(kind, reinterpret_cast<uintptr_t>(address), size);
  polls = 0;
}

static inline void poll(const volatile void *address, size_t size) {
#ifndef HIPSCEN_LOCKSTEP
  // Yield only at every 256th poll, which few but spinning threads reach, so most never switch.
  if (__builtin_expect(++polls < 256, true))
    return;
#endif
  yield_to_others(address, size);
}

#ifdef HIPSCEN_SANITIZE
// The current atomic's scope. It starts as garbage (poison), which counts as wider than a block.
static thread_local int atomic_scope;
static inline void note_scope(int scope) { atomic_scope = scope; }
#else
static inline void note_scope(int) {}
#endif

static inline void before_atomic(const volatile void *address, size_t size, int scope) {
  poll(address, size);
  note_scope(scope);
}
static inline void after_atomic(const volatile void *, size_t, int) { note_scope(2); }
static inline void fence(int) { poll(nullptr, 0); }

} // namespace hipscen

// A GPU sleeps for a millisecond at most.
static inline void __nanosleep(unsigned nanoseconds) {
  const long long end = clock64() + (nanoseconds < 1000000 ? nanoseconds : 1000000);
  do {
    hipscen::ask(hipscen::Kind::sleep, 0);
    hipscen::yield_to_others(nullptr, 0);
  } while (clock64() < end);
}

// An AMD GPU sleeps for 64 * `length` cycles, which is taken here as 32 * `length` nanoseconds.
#define __builtin_amdgcn_s_sleep(length) __nanosleep(32 * (length))
