// The commonest mathematical functions, from the host's C library.
#pragma once

#define STAND_IN_UNARY(name)                                                                       \
  extern "C" double name(double) noexcept;                                                         \
  extern "C" float name##f(float) noexcept;                                                        \
  inline float name(float x) { return name##f(x); }
#define STAND_IN_BINARY(name)                                                                      \
  extern "C" double name(double, double) noexcept;                                                 \
  extern "C" float name##f(float, float) noexcept;                                                 \
  inline float name(float x, float y) { return name##f(x, y); }
STAND_IN_UNARY(fabs)
STAND_IN_UNARY(floor)
STAND_IN_UNARY(ceil)
STAND_IN_UNARY(round)
STAND_IN_UNARY(sqrt)
STAND_IN_UNARY(exp)
STAND_IN_UNARY(log)
STAND_IN_UNARY(log2)
STAND_IN_UNARY(sin)
STAND_IN_UNARY(cos)
STAND_IN_UNARY(tanh)
STAND_IN_UNARY(erf)
STAND_IN_BINARY(pow)
STAND_IN_BINARY(fmin)
STAND_IN_BINARY(fmax)
STAND_IN_BINARY(fmod)
#undef STAND_IN_UNARY
#undef STAND_IN_BINARY

extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
inline float rsqrtf(float x) { return 1 / sqrtf(x); }

template <class A, class B> auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
inline int abs(int x) { return __builtin_abs(x); }
inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
