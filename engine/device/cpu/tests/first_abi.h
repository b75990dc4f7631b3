// What a module and the device share. engine/device/cpu/abi.rs is the other half.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HIPSCEN_EXPORT extern "C" __attribute__((visibility("default")))

namespace hipscen {

// The stack that a thread runs on. Only the device knows what is in it.
struct Fiber;

// The threads of one block, from `first_thread` on.
struct Work {
  const uint64_t *arguments;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t block_index[3];
  uint32_t first_thread[3];
};

struct Assertion {
  const char *expression;
  const char *file;
  const char *function;
  uint32_t line;
  uint32_t thread[3];
};

struct Hooks {
  void (*barrier)(const Fiber *, uint32_t x, uint32_t y, uint32_t z);
  void (*print)(const Fiber *, const char *text, size_t length);
  // Does not return.
  void (*assertion_failed)(const Fiber *, const Assertion *);
  int64_t (*nanoseconds)();
};

static const Hooks *hooks;
static thread_local const Fiber *fiber;

} // namespace hipscen

HIPSCEN_EXPORT void hipscen_attach(const hipscen::Hooks *hooks) { hipscen::hooks = hooks; }

// A known place in the calling thread's thread-local storage, which is where shared memory is.
thread_local char hipscen_anchor_byte;
HIPSCEN_EXPORT void *hipscen_anchor() { return &hipscen_anchor_byte; }
