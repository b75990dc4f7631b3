// What the scheduler is told about atomics and fences. A scope is 0 for the block, 1 for the device
// and 2 for the system.
#pragma once

#include <stddef.h>

namespace hipscen {

static inline void before_atomic(const volatile void *, size_t, int) {}
static inline void after_atomic(const volatile void *, size_t, int) {}
static inline void fence(int) {}

} // namespace hipscen
