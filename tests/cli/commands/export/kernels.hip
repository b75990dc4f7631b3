#include "offset.h"
#include <hip/hip_runtime.h>

#define launch 7 // A name that the exported program has, too.

struct Pair {
  int count;
  double scale;
};

__device__ int weights[2] = {3, 4};

template <class Number> __global__ void add(Number *out, const Number *in, Number amount) {
  out[threadIdx.x] = in[threadIdx.x] + amount;
}

__global__ void gather(Pair *pairs, int **rows, Pair by) {
  const int at = threadIdx.x;
  pairs[at] = {rows[at % 2][0] * by.count + weights[1] + OFFSET + launch,
               pairs[at].scale * by.scale};
}

__global__ void scribble(const int *at, int index) { const_cast<int *>(at)[index] = -1; }

__global__ void say() { printf("thread %d\n", int(threadIdx.x % 2)); }

__global__ void die() {
#ifdef FAKE_HIP
  fake::fault();
#endif
}

int main() { add<<<1, 1>>>(missing); }
