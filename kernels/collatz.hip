// Counts the steps that take each number to 1, by halving it if it is even and else by 3n + 1.

static __device__ unsigned next(unsigned n) {
  if (n % 2 == 0)
    return n / 2;
  return 3 * n + 1;
}

__global__ void collatz(unsigned *steps) {
  unsigned count = 0;
  for (unsigned n = threadIdx.x + 1; n != 1; n = next(n))
    ++count;
  steps[threadIdx.x] = count;
}
