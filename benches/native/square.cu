// The hand-written CUDA test that does what benches/specs/square.toml does.
#include <cstdio>
#include <cstdlib>

#include "../specs/square.hip"
#include "check.h"

int main(int count, char **arguments) {
  const size_t n = count > 1 ? strtoull(arguments[1], nullptr, 10) : 1000000;
  const size_t bytes = n * sizeof(float);
  auto *x = static_cast<float *>(malloc(bytes)), *y = static_cast<float *>(malloc(bytes));
  CHECK(!x || !y);
  for (size_t i = 0; i < n; ++i)
    x[i] = 1.618f + i;

  float *device_x, *device_y;
  CHECK(cudaMalloc(&device_x, bytes));
  CHECK(cudaMalloc(&device_y, bytes));
  CHECK(cudaMemcpy(device_x, x, bytes, cudaMemcpyHostToDevice));
  square<<<(n + 255) / 256, 256>>>(device_y, device_x, n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(y, device_y, bytes, cudaMemcpyDeviceToHost));

  for (size_t i = 0; i < n; ++i)
    CHECK(y[i] != x[i] * x[i]);
}
