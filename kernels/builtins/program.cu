// A whole CUDA program, of which only the device's part is compiled.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cuda_runtime.h>
#include <functional>
#include <iostream>
#include <limits>
#include <type_traits>
#include <utility>

#include "program.h"
#include <test_framework.h>

extern __shared__ __align__(16) unsigned char arena[];

template <class T> __device__ T *arena_as() { return reinterpret_cast<T *>(arena); }

// Each block reverses its part, then rotates it by one through another view of the same memory.
template <class T> __global__ void turn(T *values) {
  extern __shared__ volatile int cells[];
  const Span<T> part{values + blockIdx.x * blockDim.x, blockDim.x};
  arena_as<T>()[part.size() - 1 - threadIdx.x] = part[threadIdx.x];
  __syncthreads();
  part[threadIdx.x] = cells[(threadIdx.x + 1) % part.size()];
}

// Each use makes a kernel, and the host function that launches it.
#define SCALER(factor)                                                                             \
  __global__ void times_##factor(int *values) { values[threadIdx.x] *= factor; }                   \
  void launch_##factor(int *values) { times_##factor<<<1, 32>>>(values); }
SCALER(3)

static_assert(std::is_same_v<std::common_type_t<char, float, int>, float>);
static_assert(std::is_same_v<std::decay_t<const int (&)[2]>, const int *>);
static_assert(std::is_same_v<std::make_unsigned_t<long>, unsigned long>);
static_assert(std::is_unsigned_v<const uint> && std::is_signed_v<float> && !std::is_signed_v<bool>);
static_assert(std::is_pointer_v<int *const> && !std::is_const_v<const int *>);
static_assert(std::is_convertible_v<int, double> && !std::is_convertible_v<int *, int>);
static_assert(std::is_same_v<std::make_index_sequence<2>, std::index_sequence<0, 1>>);
static_assert(std::numeric_limits<long long>::min() == LLONG_MIN);
static_assert(std::numeric_limits<unsigned>::digits10 == 9);

__global__ void standard(double *out, float nan) {
  using Real = std::numeric_limits<float>;
  std::array<int, 3> three{{1, 2, 3}};
  int sum = 0;
  for (int value : three)
    sum = std::plus<>()(sum, value);
  const auto pair = std::make_pair(std::move(sum), std::clamp(9, 0, 4));
  const double results[] = {Real::max(),
                            Real::lowest(),
                            FLT_MIN,
                            DBL_EPSILON,
                            std::numeric_limits<short>::min(),
                            UINT_MAX,
                            M_PI,
                            std::max(1.0f, nan),
                            std::isnan(std::max(nan, 1.0f)) ? 1.0 : 0.0,
                            std::isinf(INFINITY) && std::isnan(Real::quiet_NaN()) ? 1.0 : 0.0,
                            std::sqrt(std::abs(-2.25f)),
                            pair.first * 10.0 + pair.second};
  for (const double result : results)
    *out++ = result;
}

static Device device;

TEST("a name with } in it") { CHECK(R"(")}")" != nullptr); }

int main() {
  const Span<int> values = Span<int>::allocate(64);
  turn<<<2, 32, 128>>>(&values[0]);
  launch_3(&values[0]);
  std::cout << values << '\n';
}
