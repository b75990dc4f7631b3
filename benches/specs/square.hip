__global__ void square(float *out, const float *in, size_t n) {
  size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = in[i] * in[i];
}
