// What the scheduler is told about atomics, fences and sleep, so that a thread that spins on one
// lets the others run. A scope is 0 for the block, 1 for the device and 2 for the system.
#pragma once

#include <hipscen/threads.h>

namespace hipscen {

// Lets other threads run. What the thread is about to look at shows whether it is only waiting.
static inline __attribute__((noinline)) void give_way(const volatile void *address, size_t size) {
#ifdef HIPSCEN_LOCKSTEP
  const Kind kind = Kind::step;
#else
  const Kind kind = Kind::pause;
#endif
  // The constructors of host objects run on no fiber.
  if (fiber)
    wait(kind, reinterpret_cast<uintptr_t>(address), size);
  polls = 0;
}

static inline void poll(const volatile void *address, size_t size) {
#ifndef HIPSCEN_LOCKSTEP
  // Few threads that do not spin get this far, so most never leave the thread loop.
  if (__builtin_expect(++polls < 256, true))
    return;
#endif
  give_way(address, size);
}

#ifdef HIPSCEN_SANITIZE
// That of the atomic that is being made. It starts as poison, which is wider than a block.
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
    hipscen::give_way(nullptr, 0);
  } while (clock64() < end);
}

// An AMD GPU sleeps for 64 cycles times this.
#define __builtin_amdgcn_s_sleep(length) __nanosleep(32 * (length))
