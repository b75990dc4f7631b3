#include <hip/hip_bfloat16.h>

#define BOTH_FORMS(symbol, assign) a symbol b, (it = a, it assign b)

__global__ void operators(const float *xs, const float *ys, hip_bfloat16 *rounded,
                          hip_bfloat16 *results, bool *truths) {
  const unsigned n = blockDim.x, k = threadIdx.x;
  const hip_bfloat16 a(xs[k]), b(ys[k]);
  hip_bfloat16 it;
  it = xs[k];
  const hip_bfloat16 conversions[] = {
      a, it, hip_bfloat16::round_to_bfloat16(xs[k]), hip_bfloat16(xs[k], hip_bfloat16::truncate),
      hip_bfloat16::round_to_bfloat16(xs[k], hip_bfloat16::truncate)};
  const hip_bfloat16 values[] = {BOTH_FORMS(+, +=),
                                 BOTH_FORMS(-, -=),
                                 BOTH_FORMS(*, *=),
                                 BOTH_FORMS(/, /=),
                                 (it = a, ++it),
                                 (it = a, it++, it),
                                 (it = a, --it),
                                 (it = a, it--, it),
                                 +a,
                                 (it = a, it++),
                                 -a};
  const bool comparisons[] = {a == b, a != b, (a < b), (a > b), a <= b, a >= b};
  for (unsigned row = 0; row < 5; ++row)
    rounded[row * n + k] = conversions[row];
  for (unsigned row = 0; row < 15; ++row)
    results[row * n + k] = values[row];
  for (unsigned row = 0; row < 6; ++row)
    truths[row * n + k] = comparisons[row];
}
