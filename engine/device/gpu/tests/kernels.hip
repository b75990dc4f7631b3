// Test kernels. Those that make a module print are compiled only when they are asked for.
#include <cassert>
#include <cstdio>

__device__ unsigned launches = 40;

__global__ void count(unsigned *out) { *out = ++launches; }

__global__ void add(unsigned *values, unsigned char amount) { values[threadIdx.x] += amount; }

__global__ void __launch_bounds__(64) bounded() {}

#ifdef WITH_INSIST
__global__ void insist(int n) { assert(n > 0); }
#endif

#ifdef WITH_CHATTER
__global__ void chatter(int lines, const char *text) {
  for (int line = 0; line < lines; ++line) {
    if (text)
      std::printf("> %% %*d %s\n", 2, line, text);
    else
      printf(">\n");
  }
}
#endif
