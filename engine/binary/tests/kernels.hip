// Kernels for nvcc, and for clang with no HIP headers.
#ifndef __NVCC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#endif

struct Mixed {
  int first;
  double rest[3];
};

struct Large {
  char bytes[5000];
};

template <class Type> __global__ void square(Type *out, const Type *in, unsigned long count) {
  __shared__ volatile Type tile[64];
  tile[count] = in[0];
  out[0] = tile[1] * tile[1];
}
template __global__ void square<float>(float *, const float *, unsigned long);

extern "C" __global__ void plain(int *out, char small, Mixed mixed, float real) {
  *out = small + mixed.first + int(real);
}

extern "C" __global__ void large(char *out, Large large) { *out = large.bytes[4999]; }

#ifdef WITH_VARIABLE
__device__ int total;
#endif
