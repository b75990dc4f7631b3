// The heap and clocks.

struct Counted {
  int *alive;
  int value;

  __device__ Counted(int *count, int given) : alive(count), value(given) { atomicAdd(alive, 1); }
  __device__ ~Counted() { atomicSub(alive, 1); }
};

// Thread `t` takes `t + 1` elements.
__global__ void take(unsigned long long *pieces, int *alive) {
  const int self = threadIdx.x;
  int *const piece = static_cast<int *>(malloc((self + 1) * sizeof(int)));
  for (int at = 0; at <= self; ++at)
    piece[at] = self;
  pieces[self] = reinterpret_cast<unsigned long long>(piece);
  pieces[blockDim.x + self] = reinterpret_cast<unsigned long long>(new Counted(alive, 7 * self));
}

// A later launch finds them, and another thread frees them.
__global__ void give_back(int *sums, const unsigned long long *pieces) {
  const int other = blockDim.x - 1 - threadIdx.x;
  int *const piece = reinterpret_cast<int *>(pieces[other]);
  Counted *const object = reinterpret_cast<Counted *>(pieces[blockDim.x + other]);
  int *const sum = new int[2]();
  for (int at = 0; at <= other; ++at)
    sum[1] += piece[at];
  sums[other] = sum[1] + object->value;
  delete[] sum;
  delete object;
  free(piece);
  free(nullptr);
}

__global__ void count_successes(int *successes, unsigned long long *last, size_t bytes, int tries) {
  *successes = 0;
  for (; tries > 0; --tries) {
    char *const piece = static_cast<char *>(malloc(bytes));
    if (piece) {
      // With no use that shows, a compiler may leave out the call.
      *last = reinterpret_cast<unsigned long long>(piece);
      piece[bytes - 1] = 1;
      ++*successes;
    }
    free(piece);
  }
}

__global__ void time_a_sleep(long long *elapsed) {
  const long long ticks = clock64(), wall = wall_clock64();
  const unsigned short_ticks = clock();
  for (int nap = 0; nap < 20; ++nap)
    __nanosleep(nap == 0 ? ~0u : 100000);
  elapsed[0] = unsigned(clock()) - short_ticks;
  elapsed[1] = clock64() - ticks;
  elapsed[2] = wall_clock64() - wall;
}
