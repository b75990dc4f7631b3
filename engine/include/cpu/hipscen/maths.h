// C's maths functions and their C++ overloads for the CPU device. They are declared here because
// including <cmath> would double the time of a compile.
//
// The overloads are templates, so that those of a standard header or of the user are preferred.
#pragma once
// In a system header, so that the user may declare one of these functions again without `noexcept`.
#pragma GCC system_header

#include <stddef.h>

#include <hipscen/language.h>
#include <hipscen/portable/numbers.h>

#define HIPSCEN_OVERLOAD(Result)                                                                   \
  template <class Number> hipscen::scalar::For<hipscen::scalar::Singles, Number, Result>

#define HIPSCEN_UNARY(name)                                                                        \
  extern "C" double name(double) noexcept;                                                         \
  extern "C" float name##f(float) noexcept;                                                        \
  HIPSCEN_OVERLOAD(float) name(Number x) { return name##f(x); }

#define HIPSCEN_BINARY(name)                                                                       \
  extern "C" double name(double, double) noexcept;                                                 \
  extern "C" float name##f(float, float) noexcept;                                                 \
  HIPSCEN_OVERLOAD(float) name(Number x, Number y) { return name##f(x, y); }

#define HIPSCEN_TO_INTEGER(Integer, name)                                                          \
  extern "C" Integer name(double) noexcept;                                                        \
  extern "C" Integer name##f(float) noexcept;

#define HIPSCEN_WITH(Second, name)                                                                 \
  extern "C" double name(double, Second) noexcept;                                                 \
  extern "C" float name##f(float, Second) noexcept;                                                \
  HIPSCEN_OVERLOAD(float) name(Number x, Second y) { return name##f(x, y); }

#define HIPSCEN_OF_ORDER(name)                                                                     \
  extern "C" double name(int, double) noexcept;                                                    \
  extern "C" float name##f(int, float) noexcept;                                                   \
  HIPSCEN_OVERLOAD(float) name(int order, Number x) { return name##f(order, x); }

HIPSCEN_UNARY(acos)
HIPSCEN_UNARY(acosh)
HIPSCEN_UNARY(asin)
HIPSCEN_UNARY(asinh)
HIPSCEN_UNARY(atan)
HIPSCEN_UNARY(atanh)
HIPSCEN_UNARY(cbrt)
HIPSCEN_UNARY(ceil)
HIPSCEN_UNARY(cos)
HIPSCEN_UNARY(cosh)
HIPSCEN_UNARY(erf)
HIPSCEN_UNARY(erfc)
HIPSCEN_UNARY(exp)
HIPSCEN_UNARY(exp10)
HIPSCEN_UNARY(exp2)
HIPSCEN_UNARY(expm1)
HIPSCEN_UNARY(fabs)
HIPSCEN_UNARY(floor)
HIPSCEN_UNARY(j0)
HIPSCEN_UNARY(j1)
HIPSCEN_UNARY(lgamma)
HIPSCEN_UNARY(log)
HIPSCEN_UNARY(log10)
HIPSCEN_UNARY(log1p)
HIPSCEN_UNARY(log2)
HIPSCEN_UNARY(logb)
HIPSCEN_UNARY(nearbyint)
HIPSCEN_UNARY(rint)
HIPSCEN_UNARY(round)
HIPSCEN_UNARY(sin)
HIPSCEN_UNARY(sinh)
HIPSCEN_UNARY(sqrt)
HIPSCEN_UNARY(tan)
HIPSCEN_UNARY(tanh)
HIPSCEN_UNARY(tgamma)
HIPSCEN_UNARY(trunc)
HIPSCEN_UNARY(y0)
HIPSCEN_UNARY(y1)
HIPSCEN_BINARY(atan2)
HIPSCEN_BINARY(copysign)
HIPSCEN_BINARY(fdim)
HIPSCEN_BINARY(fmod)
HIPSCEN_BINARY(hypot)
HIPSCEN_BINARY(nextafter)
HIPSCEN_BINARY(pow)
HIPSCEN_BINARY(remainder)
HIPSCEN_TO_INTEGER(int, ilogb)
HIPSCEN_TO_INTEGER(long, lrint)
HIPSCEN_TO_INTEGER(long, lround)
HIPSCEN_TO_INTEGER(long long, llrint)
HIPSCEN_TO_INTEGER(long long, llround)
HIPSCEN_WITH(int *, frexp)
HIPSCEN_WITH(int, ldexp)
HIPSCEN_WITH(int, scalbn)
HIPSCEN_WITH(long, scalbln)
HIPSCEN_OF_ORDER(jn)
HIPSCEN_OF_ORDER(yn)

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
double modf(double, double *) noexcept;
float modff(float, float *) noexcept;
double remquo(double, double, int *) noexcept;
float remquof(float, float, int *) noexcept;
void sincos(double, double *, double *) noexcept;
void sincosf(float, float *, float *) noexcept;
double nan(const char *) noexcept;
float nanf(const char *) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
}

HIPSCEN_OVERLOAD(float) fma(Number x, Number y, Number z) { return fmaf(x, y, z); }
HIPSCEN_OVERLOAD(float) remquo(Number x, Number y, int *times) { return remquof(x, y, times); }
HIPSCEN_BUILT_IN float modf(float x, float *whole) { return modff(x, whole); }
HIPSCEN_BUILT_IN void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

#define HIPSCEN_TEST(name)                                                                         \
  template <class Number>                                                                          \
  hipscen::scalar::For<hipscen::scalar::Reals, Number, bool> name(Number x) {                      \
    return __builtin_##name(x);                                                                    \
  }

HIPSCEN_TEST(isfinite)
HIPSCEN_TEST(isinf)
HIPSCEN_TEST(isnan)
HIPSCEN_TEST(signbit)

template <class Number> hipscen::scalar::For<hipscen::scalar::Reals, Number> abs(Number x) {
  return fabs(x);
}
template <class Number>
hipscen::scalar::If<(Number(-1) < 0), hipscen::scalar::For<hipscen::scalar::Longs, Number>>
abs(Number x) {
  return x < 0 ? Number(0ull - static_cast<unsigned long long>(x)) : x;
}

// `min` and `max`. Mixed operands take C++'s common type, a number wins over a NaN, and -0 is below
// +0. The overloads for two floats of one type are there to win over `std::min`, as on a GPU.
#define HIPSCEN_EXTREME(name, first, second)                                                       \
  template <class Left, class Right>                                                               \
  constexpr auto name(Left left, Right right) -> decltype(left * right % 1) {                      \
    const decltype(left * right) x = left, y = right;                                              \
    return first < second ? y : x;                                                                 \
  }                                                                                                \
  template <class Left, class Right, class Number = decltype(Left() * Right())>                    \
  constexpr hipscen::scalar::For<hipscen::scalar::Reals, Number> name(Left left, Right right) {    \
    const Number x = left, y = right;                                                              \
    if (x == y)                                                                                    \
      return __builtin_copysign(1, first) < __builtin_copysign(1, second) ? y : x;                 \
    return first < second || x != x ? y : x;                                                       \
  }                                                                                                \
  template <int = 0> constexpr float name(float x, float y) {                                      \
    return ::name<float, float, float>(x, y);                                                      \
  }                                                                                                \
  template <int = 0> constexpr double name(double x, double y) {                                   \
    return ::name<double, double, double>(x, y);                                                   \
  }                                                                                                \
  HIPSCEN_BUILT_IN float f##name##f(float x, float y) { return ::name<0>(x, y); }                  \
  HIPSCEN_BUILT_IN double f##name(double x, double y) { return ::name<0>(x, y); }                  \
  HIPSCEN_OVERLOAD(float) f##name(Number x, Number y) { return ::name<0>(x, y); }

HIPSCEN_EXTREME(min, y, x)
HIPSCEN_EXTREME(max, x, y)

#undef HIPSCEN_EXTREME
#undef HIPSCEN_TEST
#undef HIPSCEN_OF_ORDER
#undef HIPSCEN_WITH
#undef HIPSCEN_TO_INTEGER
#undef HIPSCEN_BINARY
#undef HIPSCEN_UNARY
#undef HIPSCEN_OVERLOAD
