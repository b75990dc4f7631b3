// What hiprtc lacks of <hip/hip_runtime.h>.

#define hipscen_assert_fail __assert_fail
