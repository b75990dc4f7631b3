// Test kernels that every backend can compile.

__global__ void append(unsigned *digits, unsigned char digit) { *digits = *digits * 10 + digit; }

__global__ void count(unsigned *total) { atomicAdd(total, 1u); }

__global__ void meet(volatile unsigned *mine, volatile unsigned *other) {
  *mine = 1;
  __threadfence_system();
  while (*other == 0) {
  }
}
