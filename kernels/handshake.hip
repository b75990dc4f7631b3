#include "stopwatch.h"

// Says that it has arrived, and counts the parties that do so before its patience runs out. Only
// plain loads and stores touch the flags, since not every bus carries atomics.
__global__ void handshake(int *met, int *arrived, int self, int parties, long long patience) {
  volatile int *flags = arrived;
  flags[self] = 1;
  __threadfence_system();

  Stopwatch watch;
  int seen = 0;
  while (seen < parties && watch.elapsed() < patience)
    seen += flags[seen];
  *met = seen;
}
