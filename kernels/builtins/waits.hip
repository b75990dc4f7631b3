// Threads that spin until others have acted. Those that come last always act first.

struct by_volatile {
  __device__ static int read(int *cell) { return *static_cast<volatile int *>(cell); }
  __device__ static void write(int *cell, int value) { *static_cast<volatile int *>(cell) = value; }
};

struct by_atomic {
  __device__ static int read(int *cell) { return atomicAdd(cell, 0); }
  __device__ static void write(int *cell, int value) { atomicExch(cell, value); }
};

// Every `stride`th thread of the grid takes its turn, and notes who came before it.
template <class Access> __global__ void relay(int *before, int *baton, int stride) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, self = thread / stride;
  const int turn = gridDim.x * blockDim.x / stride - 1 - self;
  if (thread % stride != 0)
    return;
  while (Access::read(&baton[0]) != turn) {
  }
  __threadfence();
  before[self] = Access::read(&baton[1]);
  Access::write(&baton[1], self);
  __threadfence();
  Access::write(&baton[0], turn + 1);
}

template <class Access> __global__ void count_under_lock(int *lock, int *count) {
  while (atomicCAS(lock, 0, 1) != 0)
    __nanosleep(20);
  __threadfence();
  Access::write(count, Access::read(count) + 1);
  __threadfence();
  atomicExch(lock, 0);
}
