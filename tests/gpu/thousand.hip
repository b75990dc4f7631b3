#include <cassert>

// `way` is how it goes wrong: 0 for a fault, 1 for an assert, 2 for a hang.
__global__ void store(volatile int *out, int value, int way) {
  if (way == 0)
    *reinterpret_cast<volatile int *>(static_cast<size_t>(way)) = value;
  assert(way != 1);
  while (way == 2)
    *out = value;
  *out = value;
}
