#include "rows.h"

#define EACH_WAY(name, ...)                                                                        \
  put(name##_rn(__VA_ARGS__));                                                                     \
  put(name##_rz(__VA_ARGS__));                                                                     \
  put(name##_ru(__VA_ARGS__));                                                                     \
  put(name##_rd(__VA_ARGS__))

__global__ void round_floats(float *results, const float *xs, const float *ys, const float *zs) {
  const float x = xs[column()], y = ys[column()], z = zs[column()];
  Rows<float> put(results);
  EACH_WAY(__fadd, x, y);
  EACH_WAY(__fsub, x, y);
  EACH_WAY(__fmul, x, y);
  EACH_WAY(__fdiv, x, y);
  EACH_WAY(__frcp, x);
  EACH_WAY(__fsqrt, x);
  EACH_WAY(__fmaf, x, y, z);
}

__global__ void round_doubles(double *results, const double *xs, const double *ys,
                              const double *zs) {
  const double x = xs[column()], y = ys[column()], z = zs[column()];
  Rows<double> put(results);
  EACH_WAY(__dadd, x, y);
  EACH_WAY(__dsub, x, y);
  EACH_WAY(__dmul, x, y);
  EACH_WAY(__ddiv, x, y);
  EACH_WAY(__drcp, x);
  EACH_WAY(__dsqrt, x);
  EACH_WAY(__fma, x, y, z);
}
