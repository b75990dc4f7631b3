// A whole program for hipcc or nvcc: it squares a million floats, and exits with 0 if all are
// exact.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

#include "generic.hip"

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(GPU(Error_t) status) {
  if (status != GPU(Success)) {
    std::fprintf(stderr, "%s\n", GPU(GetErrorName)(status));
    std::exit(1);
  }
}

int main() {
  constexpr size_t n = 1'000'000, bytes = n * sizeof(float);
  std::vector<float> values(n), squares(n, -1);
  for (size_t i = 0; i < n; ++i)
    values[i] = 1.618f + i;

  float *in, *out;
  check(GPU(SetDevice)(0));
  check(GPU(Malloc)(&in, bytes));
  check(GPU(Malloc)(&out, bytes));
  check(GPU(Memcpy)(in, values.data(), bytes, GPU(MemcpyHostToDevice)));
  square_strided<<<512, 256>>>(out, in, n);
  check(GPU(GetLastError)());
  check(GPU(Memcpy)(squares.data(), out, bytes, GPU(MemcpyDeviceToHost)));
  check(GPU(DeviceSynchronize)());
  check(GPU(Free)(in));
  check(GPU(Free)(out));

  size_t exact = 0;
  for (size_t i = 0; i < n; ++i)
    exact += squares[i] == values[i] * values[i];
  std::printf("%zu of %zu squares are exact\n", exact, n);
  return exact == n ? 0 : 1;
}
