// The interface between a compiled module and the CPU device, whose Rust half is
// engine/device/cpu/common/abi.rs.
//
// Modules that an older release compiled must still load, so types grow only at their ends.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HIPSCEN_EXPORT extern "C" __attribute__((visibility("default")))

#ifndef HIPSCEN_WARP_SIZE
#define HIPSCEN_WARP_SIZE 64
#endif

// Whether a block starts as one loop over its threads. Lockstep and sanitized builds instead give
// each thread a fiber (its own stack) at once, and pass its frame with each call to the device.
#if defined(HIPSCEN_LOCKSTEP) || defined(HIPSCEN_TRACED)
#define HIPSCEN_THREAD_LOOP 0
#else
#define HIPSCEN_THREAD_LOOP 1
#endif

// Whether a waiting thread switches straight to the next one (a fiber chain, or "relay"). The
// switch in fiber_chain.h must list every register, and it knows only x86-64 without APX.
#if HIPSCEN_THREAD_LOOP && defined(__x86_64__) && !defined(__APX_F__)
#define HIPSCEN_RELAY 1
#else
#define HIPSCEN_RELAY 0
#endif

namespace hipscen {

// A thread that can be suspended. It is opaque to the module, except in a fiber chain.
struct Fiber;

// The work of one call to a kernel's entry: a block's threads, from `first_thread` on.
struct Work {
  const uint64_t *arguments;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t block_index[3];
  uint32_t first_thread[3];
  void *dynamic_shared;
  uint32_t is_cooperative;
  // In a fiber chain, the saved state of the device's scheduler.
  Fiber *home;
};

struct Assertion {
  const char *expression;
  const char *file;
  const char *function;
  uint32_t line;
  uint32_t thread[3];
};

enum class Kind : uint32_t {
  // The device answers these calls at once, so no other thread runs meanwhile.
  begin,
  allocate,
  release,
  sleep,
  // These calls let other threads run.
  barrier,
  grid_sync,
  pause,
  step,
  loop,
  // These calls wait for other lanes of the warp, and combine their values.
  meet,
  shuffle,
  ballot,
  match,
  add,
  min,
  max,
  all_bits,
  any_bits,
  odd_bits,
  // These calls are made only in a fiber chain.
  plain_barrier,
  ended,
  print,
  failed_assertion,
};

// Which lanes take part in a warp operation: those that reach it together, those that the mask
// names, or just those in the mask that can reach it.
enum class Company : uint32_t { converged, named, available };

// A thread's call to the device, which leaves its answer in `lanes` and `value`.
struct Call {
  Kind kind;
  Company company;
  uint64_t lanes, value, operand;
  const void *frame;
  uint32_t thread[3];
};

// How a module was compiled.
struct Traits {
  uint32_t warp_size;
  uint32_t threading;
};

struct Hooks {
  void (*barrier)(const Fiber *, uint32_t x, uint32_t y, uint32_t z);
  void (*print)(const Fiber *, const char *text, size_t length);
  // Does not return.
  void (*assertion_failed)(const Fiber *, const Assertion *);
  int64_t (*nanoseconds)();
  void (*call)(const Fiber *, Call *);
};

static const Hooks *hooks;
static thread_local Fiber *fiber;

} // namespace hipscen

HIPSCEN_EXPORT void hipscen_attach(const hipscen::Hooks *hooks) { hipscen::hooks = hooks; }

HIPSCEN_EXPORT const hipscen::Traits hipscen_traits{HIPSCEN_WARP_SIZE,
                                                    HIPSCEN_THREAD_LOOP + HIPSCEN_RELAY};

// A known place in the calling thread's thread-local storage, which is where shared memory is.
thread_local char hipscen_anchor_byte;
HIPSCEN_EXPORT void *hipscen_anchor() { return &hipscen_anchor_byte; }
