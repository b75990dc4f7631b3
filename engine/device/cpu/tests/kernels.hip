// Kernels for the CPU device's own tests. They are compiled after device/tests/kernels.hip.

// Only every third thread stays, and the later ones stay for more barriers.
__global__ void leave_early(int *out) {
  static __shared__ int arrived[64];
  arrived[threadIdx.x] = 1;
  out[threadIdx.x] += 100;
  if (threadIdx.x % 3 != 1)
    return;
  for (unsigned i = 0; i < threadIdx.x; ++i)
    __syncthreads();
  for (unsigned i = 0; i < blockDim.x; ++i)
    out[threadIdx.x] += arrived[i];
}

__global__ void through_restrict(int *__restrict__ out) {
  out[0] = 1;
  __syncthreads();
  if (threadIdx.x == 1)
    out[0] = 5;
  __syncthreads();
  out[1 + threadIdx.x] = out[0];
}

__global__ void idle(long long ticks) {
  const long long start = clock64();
  while (clock64() - start < ticks) {
  }
}

__global__ void read_unwritten_shared(int *out) {
  __shared__ int total;
  *out = atomicAdd(&total, 1);
}

__global__ void atomics(int *out) {
  const int id = thread_in_grid();
  unsigned *const bits = reinterpret_cast<unsigned *>(out);
  atomicAdd(&out[0], 1);
  atomicSub_system(&out[1], 2);
  atomicMax(&out[2], id);
  atomicMin(&out[3], -id);
  atomicOr(&bits[4], 1u << id % 8);
  atomicXor(&out[5], id + 1);
  atomicInc(&bits[6], 999);
  atomicDec(&bits[7], 999);
  if (atomicCAS(&out[8], 0, 5) == 0)
    atomicAdd(&out[9], 1);
  if (atomicExch(&out[10], 3) == 0)
    atomicAdd(&out[11], 1);
  atomicAnd(&out[12], ~(1 << id % 4));
  __threadfence();
}

__global__ void maths(int *out, float half, float nearly_one) {
  out[0] = abs(-half) == half && abs(-(1LL << 40)) == 1LL << 40;
  out[1] = sizeof(sqrt(half)) == 4 && sizeof(sqrt(2)) == 8 && sqrtf(half * 8) == 2;
  out[2] = min(-1, 2) == -1 && max(1, half) == 1 && min(__builtin_nanf(""), half) == half;
  out[3] = nearly_one * nearly_one - 1 != fma(nearly_one, nearly_one, -1.0f);
}

__global__ void greet(int width) { printf("<%0*u>\n", width, thread_in_grid()); }

__global__ void write_after_barrier(int *address) {
  if (threadIdx.x == 0)
    printf("last words\n");
  __syncthreads();
  *address = 1;
}

__device__ int descend(volatile int *above) {
  volatile int frame[64];
  frame[0] = *above + 1;
  return frame[0] < 0 ? 0 : descend(frame) + frame[0];
}
__global__ void recurse(int *out) { *out = descend(out); }

__global__ void huge_frame(int *out) {
  volatile char frame[8 << 20];
  frame[*out] = 1;
  *out = frame[0];
}

__global__ void print_text(const char *text) { printf("%s!\n", text); }
__global__ void divide(int *out, int divisor) { *out /= divisor; }
__global__ void trap() { __builtin_trap(); }
__global__ void give_up() { abort(); }

__global__ void insist(unsigned limit) {
  if (threadIdx.x == 0)
    printf("last words\n");
  __syncthreads();
  assert(threadIdx.x < limit);
}
