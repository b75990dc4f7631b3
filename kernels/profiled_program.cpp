// A whole HIP program that runs one kernel on the default device, however many there are. It exits
// with 0 if every value is right.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

__global__ void negate(int *values, unsigned n) {
  if (threadIdx.x < n)
    values[threadIdx.x] = -values[threadIdx.x];
}

static void check(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "%s\n", hipGetErrorName(status));
    std::exit(1);
  }
}

int main() {
  constexpr int n = 40;
  constexpr size_t bytes = n * sizeof(int);
  std::vector<int> values(n);
  std::iota(values.begin(), values.end(), 1);

  int devices, *on_device;
  check(hipGetDeviceCount(&devices));
  check(hipMalloc(&on_device, bytes));
  check(hipMemcpy(on_device, values.data(), bytes, hipMemcpyHostToDevice));
  negate<<<1, 64>>>(on_device, n);
  check(hipGetLastError());
  check(hipMemcpy(values.data(), on_device, bytes, hipMemcpyDeviceToHost));
  check(hipFree(on_device));

  int right = 0;
  for (int i = 0; i < n; ++i)
    right += values[i] == -(i + 1);
  // Not flushed: in a pipe, this comes after what the profile runtime prints at exit.
  std::printf("%d of %d values are right, on one of %d devices\n", right, n, devices);
  return right == n ? 0 : 1;
}
