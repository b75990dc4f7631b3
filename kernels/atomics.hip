#include <hip/hip_runtime.h>

// Every thread folds its value into each of the seven cells.
template <typename T> __device__ void contend(T *cells, T *tickets, const T *values) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  T value = values[i];
  tickets[i] = atomicAdd(&cells[0], T{1});
  atomicMin(&cells[1], value);
  atomicMax(&cells[2], value);
  atomicOr(&cells[3], T{1} << i % 20);
  atomicAnd(&cells[4], ~(T{1} << i % 20));
  atomicXor(&cells[5], static_cast<T>(i + 1));

  T seen = 0, guess;
  do {
    guess = seen;
    seen = atomicCAS(&cells[6], guess, guess + value);
  } while (seen != guess);
}

__global__ void contend_i32(int *cells, int *tickets, const int *values) {
  contend(cells, tickets, values);
}

__global__ void contend_u32(unsigned *cells, unsigned *tickets, const unsigned *values) {
  contend(cells, tickets, values);
}

__global__ void contend_u64(unsigned long long *cells, unsigned long long *tickets,
                            const unsigned long long *values) {
  contend(cells, tickets, values);
}
