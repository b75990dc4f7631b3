// Goes before the user's source under NVRTC, and defines a few standard names that NVRTC lacks.

#define __HIPCC_RTC__ 1

#define hipscen_assert_fail(condition, file, line, function)                                       \
  __assertfail(condition, file, line, function, sizeof(char))

#define abort() __trap()

// These must be the types that the toolkit's <cuda/std/cstdint> gives them.
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
