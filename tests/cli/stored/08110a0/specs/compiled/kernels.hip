#include "scale.h"

struct Pair {
  int count;
  float weight;
};

__device__ int launches;

template <class T> __global__ void weigh(T *out, const T *in, Pair pair) {
  out[threadIdx.x] = in[threadIdx.x] * SCALE + pair.count * pair.weight + BIAS;
  if (threadIdx.x == 0)
    printf("launch %d\n", ++launches);
}
