// The host's part of square.cu: it prints the seconds that generating and checking take.
#include "check.h"
#include "stopwatch.h"

int main(int count, char **arguments) {
  CHECK(count != 2);
  const size_t n = strtoull(arguments[1], nullptr, 10);
  auto *x = static_cast<float *>(malloc(n * sizeof(float)));
  auto *y = static_cast<float *>(malloc(n * sizeof(float)));
  CHECK(!x || !y);
  const double generating = seconds([&] {
    for (size_t i = 0; i < n; ++i)
      x[i] = 1.618f + i;
  });
  for (size_t i = 0; i < n; ++i)
    y[i] = x[i] * x[i];
  // The compiler must not see that the check holds.
  asm volatile("" : : "r"(x), "r"(y) : "memory");
  const double checking = seconds([&] {
    for (size_t i = 0; i < n; ++i)
      CHECK(y[i] != x[i] * x[i]);
  });
  printf("%.9f\n", generating + checking);
}
