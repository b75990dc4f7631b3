extern __shared__ int at_file_scope[];

__device__ int *second_half(int count) {
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<int *>(bytes) + count / 2;
}

// All three names are of the same memory, which is apart from the static array.
__global__ void reverse(int *values, int count) {
  extern __shared__ int staged[];
  __shared__ int offset;
  values += blockIdx.x * count;
  offset = 1000000;
  for (int at = threadIdx.x; at < count; at += blockDim.x)
    staged[count - 1 - at] = values[at];
  __syncthreads();
  for (int at = threadIdx.x; at < count; at += blockDim.x)
    values[at] = offset + (at < count / 2 ? at_file_scope[at] : second_half(count)[at - count / 2]);
}
