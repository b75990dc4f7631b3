// Includes nothing, so that square_program.cpp can use it with either vendor's runtime.

template <class T> static __global__ void square_strided(T *out, const T *in, size_t n) {
  const size_t threads = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += threads)
    out[i] = in[i] * in[i];
}

// Tells which of a fat binary's entries the runtime chose.
__global__ void report_generic(bool *is_generic) {
#if defined(__gfx9_generic__) || defined(__gfx9_4_generic__) || defined(__gfx10_1_generic__) ||    \
    defined(__gfx10_3_generic__) || defined(__gfx11_generic__) || defined(__gfx12_generic__) ||    \
    __CUDA_ARCH__ == 750
  *is_generic = true;
#else
  *is_generic = false;
#endif
}
