#include "varied.h"

static __device__ int pick(int value) { return value % 2 ? value : -value; }
static __device__ int pick(float value) { return value > 100; }

__global__ void varied(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;

  /* A comment
     of two lines. */
  int total = ops::magnitude(pick(i)) + pick(ops::magnitude(1.0f * i));
  for (int k = 0; k < i; ++k) {
    if (k == 2)
      continue;
    if (k > 5 && (i % 2 == 0 || n < 0))
      break;
    total += LARGER(k, 3);
  }
#ifdef EXTRA
  if (i == 1) {
    out[i] = 0;
    return;
  }
#endif
  switch (i % 3) {
  case 0:
    CLAMP_TO(total, 20);
    break;
  case 1:
  case 7:
    TWICE_CLAMPED(total, 10);
    break;
  }
  auto step = [&](int by) {
    total -= by;
    return total;
  };
  while (total > 30)
    step(7);
  if (total < 0) { // <b>never</b>
    total = 0;
    step(-1);
  }
  out[i] = ops::Box<int>{total}.get();
}
