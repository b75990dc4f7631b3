#include "rows.h"

// Every thread of the grid wants the same cells.
__global__ void contend(float *floats, double *doubles, long long *longs, unsigned short *shorts,
                        unsigned *counters, const int *values) {
  const int value = values[column()];
  atomicAdd(&floats[0], value);
  atomicAddNoRet(&floats[1], value);
  atomicMin(&floats[2], value);
  atomicMax(&floats[3], value);
  atomicAdd(&doubles[0], value);
  atomicSub(&doubles[1], value);
  atomicMin(&doubles[2], value);
  atomicMax(&doubles[3], value);
  atomicMin(&longs[0], value * (1ll << 40));
  atomicMax(&longs[1], value * (1ll << 40));

  // Neighbours in one word.
  unsigned short *const half_word = &shorts[column() % 2];
  unsigned short seen = 0, guess;
  do {
    guess = seen;
    seen = atomicCAS(half_word, guess, (unsigned short)(guess + value));
  } while (seen != guess);

  atomicInc(&counters[0], 99);
  atomicDec(&counters[1], 99);
  atomicInc_system(&counters[2], 99);
  atomicDec_system(&counters[3], 99);
  if (blockIdx.x == 0) {
    atomicInc_block(&counters[4], 99);
    atomicDec_block(&counters[5], 99);
  }
  unsigned count = __hip_atomic_load(&counters[6], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  while (!__hip_atomic_compare_exchange_weak(&counters[6], &count, count + 1, __ATOMIC_RELAXED,
                                             __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {
  }
}

// Each block leaves a number, and the last to finish adds them up.
__global__ void hand_over(int *total, int *parts, unsigned *finished) {
  parts[blockIdx.x] = blockIdx.x + 1;
  __threadfence_block();
  blockIdx.x % 2 ? __threadfence() : __threadfence_system();
  if (atomicInc(finished, gridDim.x) != gridDim.x - 1)
    return;
  __threadfence();
  int sum = 0;
  for (unsigned block = 0; block < gridDim.x; ++block)
    sum += __ldcg(&parts[block]);
  __hip_atomic_store(total, sum, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

template <class Cell> __device__ void copy_with_hints(Cell *copies, const Cell *originals) {
  const Cell *const original = originals + column();
  Rows<Cell> copy(copies);
  __stwb(copy.next(), __ldg(original));
  __stcg(copy.next(), __ldca(original));
  __stcs(copy.next(), __ldcg(original));
  __stwt(copy.next(), __ldcs(original));
  copy(__ldlu(original));
  copy(__ldcv(original));
  memcpy(copy.next(), original, sizeof(Cell));
  memset(copy.next(), 0, sizeof(Cell));
}

__global__ void copy(short *short_copies, const short *shorts, double *double_copies,
                     const double *doubles) {
  copy_with_hints(short_copies, shorts);
  copy_with_hints(double_copies, doubles);
}
