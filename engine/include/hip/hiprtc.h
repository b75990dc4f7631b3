// What hiprtc lacks of <hip/hip_runtime.h> and the standard headers.

#define hipscen_assert_fail __assert_fail

typedef long intptr_t;
typedef unsigned long uintptr_t;
