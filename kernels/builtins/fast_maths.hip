#include "rows.h"

__global__ void approximate(float *results, const float *xs, const float *ys, const float *angles) {
  const float x = xs[column()], y = ys[column()], angle = angles[column()];
  Rows<float> put(results);
  float sine, cosine;
  __sincosf(angle, &sine, &cosine);
  put(__sinf(angle));
  put(sine);
  put(__cosf(angle));
  put(cosine);
  put(__tanf(angle));
  put(__tanhf(x));
  put(__expf(x));
  put(__exp10f(x));
  put(__logf(x));
  put(__log2f(x));
  put(__log10f(x));
  put(__powf(x, 2 * angle));
  put(fdividef(x, y));
  put(__fdividef(x, y));
  put(__frsqrt_rn(x));
  put(__saturatef(x));
}
