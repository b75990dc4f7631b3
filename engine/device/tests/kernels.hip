// Kernels for the contract tests. They include nothing, since the kernel language needs no header.

__device__ unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ unsigned thread_in_grid() {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  return block * block_size() + thread_in_block();
}

__global__ void number(int *out) { out[thread_in_grid()] += thread_in_grid() + 1; }

__global__ void scalars(int *out, bool flag, signed char small, short medium, float single,
                        double wide, long long large) {
  const int values[] = {flag, small, medium, int(single * 2), int(wide * 4), int(large >> 32)};
  for (int i = 0; i < 6; ++i)
    out[i] = values[i];
}

__global__ void rotate(int *out, int steps) {
  __shared__ int ring[1024];
  int held = thread_in_grid();
  for (int step = 0; step < steps; ++step) {
    ring[thread_in_block()] = held;
    __syncthreads();
    held = ring[(thread_in_block() + 1) % block_size()];
    __syncthreads();
  }
  out[thread_in_grid()] += held;
}

__device__ int calls = 10;
template <class Type> __device__ Type &tally() {
  static Type count;
  return count;
}
__global__ void count_calls(int *out) { *out = ++calls + 100 * ++tally<int>(); }

__global__ void add(unsigned *values, unsigned char amount) { values[threadIdx.x] += amount; }

__global__ void append(unsigned *digits, unsigned char digit) { *digits = *digits * 10 + digit; }

__global__ void count(unsigned *total) { atomicAdd(total, 1u); }

// Sets its own flag, and spins until the other flag is set.
__global__ void meet(volatile unsigned *mine, volatile unsigned *other) {
  *mine = 1;
  __threadfence_system();
  while (*other == 0) {
  }
}
