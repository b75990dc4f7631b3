// Reads of uninitialised memory.
#include "trial.h"

TRIAL(unwritten_buffer) {
  if (!bug)
    blank[i] = 0;
  blank[i] += in[i]; // <- uninitialised: (256 times)
}

TRIAL(unwritten_byte) {
  char *bytes = reinterpret_cast<char *>(blank + i);
  for (int k = 0; k < 4 - bug; ++k)
    bytes[k] = 1;
  out[i] = *reinterpret_cast<volatile int *>(bytes); // <- uninitialised: `blank[
}

TRIAL(unwritten_counter) {
  atomicAdd(bug ? blank : out, 1); // <- uninitialised: atomic access of uninitialised `blank[0]`
}

TRIAL(unwritten_shared) {
  __shared__ int halo[width];
  if (t < width - bug)
    halo[t] = t;
  __syncthreads();
  out[i] = halo[width - 1 - t]; // <- uninitialised: shared `halo[127]`
}

TRIAL(shared_of_another_block) {
  __shared__ int seed;
  if (t == 0 && !(bug && blockIdx.x == 1))
    seed = in[1];
  __syncthreads();
  out[i] = seed; // <- uninitialised: by thread 0 of block 1
}

TRIAL(unwritten_dynamic_shared) {
  if (t >= bug)
    dynamic_words()[t] = t;
  __syncthreads();
  out[i] = dynamic_words()[0]; // <- uninitialised: byte 0 of dynamic shared memory
}

TRIAL(unwritten_local) {
  int sums[4];
  for (int k = 0; k < in[4] - bug; ++k)
    sums[k] = k;
  out[i] = sums[t % 4]; // <- uninitialised: local `sums[3]`
}

TRIAL(unwritten_heap) {
  if (t == 0) {
    int *block = static_cast<int *>(malloc(8));
    block[0] = 1;
    out[i] = block[bug]; // <- uninitialised: byte 4 of the heap block
    free(block);
  }
}

TRIAL(unwritten_through_copies) {
  __shared__ Tagged items[width];
  Tagged item;
  item.tag = 1;
  if (!bug)
    item.value = 2;
  items[t] = item;
  memcpy(blank + i, &items[t].value, sizeof(int));
  out[i] = blank[i]; // <- uninitialised: `blank[
}
