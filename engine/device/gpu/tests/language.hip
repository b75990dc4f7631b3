// What a kernel may count on from either compiler.
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdint>
#include <cstdio>

#include "local.h"

static_assert(sizeof(std::uint8_t) == 1 && sizeof(int64_t) == 8 && UINT32_MAX + 1 == 0, "");
static_assert(FROM_LOCAL_HEADER + FROM_DEFINE == 3, "");

constexpr int twice(int value) { return 2 * value; }

namespace ops {
template <class T> static __global__ void square(T *out, const T *in, std::size_t n) {
  assert(n > 0);
  const uint32_t i = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;
  out[i] = in[i] * in[i];
}
} // namespace ops

__global__ void scale(float *values) { *values = __shfl_down(*values, 1) + __popcll(__ballot(1)); }
__global__ void scale(int *values) { *values = twice(*values); }

extern "C" __global__ void greet(uint8_t times) { std::printf("%s %d\n", "hello", times); }
