#pragma once

#include <hip/hip_runtime.h>

// Counts cycles, of which `device.clock_rate` make a millisecond. It adds up steps, because on some
// GPUs the counter is narrow and wraps many times a second.
class Stopwatch {
public:
  __device__ Stopwatch() { last = clock64(); }

  __device__ long long elapsed() {
    long long now = clock64();
    if (now > last)
      total += now - last;
    last = now;
    return total;
  }

private:
  long long last;
  long long total = 0;
};
