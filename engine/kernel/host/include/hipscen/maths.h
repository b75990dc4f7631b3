// The common maths functions, declared here because <cmath> would double the time of a compile.
//
// The overloads are templates, so that they give way to those of a standard header or of the user.
#pragma once

namespace hipscen {

template <bool Condition, class Result> struct Enable {};
template <class Result> struct Enable<true, Result> {
  using Type = Result;
};
template <bool Condition, class Result> using If = typename Enable<Condition, Result>::Type;

template <class Number> constexpr bool is_float = false;
template <> inline constexpr bool is_float<float> = true;

template <class Number> constexpr bool is_real = is_float<Number>;
template <> inline constexpr bool is_real<double> = true;

template <class Number> constexpr bool is_long = false;
template <> inline constexpr bool is_long<long> = true;
template <> inline constexpr bool is_long<long long> = true;

} // namespace hipscen

#define HIPSCEN_UNARY(name)                                                                        \
  extern "C" double name(double) noexcept;                                                         \
  extern "C" float name##f(float) noexcept;                                                        \
  template <class Real> hipscen::If<hipscen::is_float<Real>, Real> name(Real x) {                  \
    return name##f(x);                                                                             \
  }

#define HIPSCEN_BINARY(name)                                                                       \
  extern "C" double name(double, double) noexcept;                                                 \
  extern "C" float name##f(float, float) noexcept;                                                 \
  template <class Real> hipscen::If<hipscen::is_float<Real>, Real> name(Real x, Real y) {          \
    return name##f(x, y);                                                                          \
  }

HIPSCEN_UNARY(acos)
HIPSCEN_UNARY(asin)
HIPSCEN_UNARY(atan)
HIPSCEN_UNARY(cbrt)
HIPSCEN_UNARY(ceil)
HIPSCEN_UNARY(cos)
HIPSCEN_UNARY(cosh)
HIPSCEN_UNARY(erf)
HIPSCEN_UNARY(erfc)
HIPSCEN_UNARY(exp)
HIPSCEN_UNARY(exp2)
HIPSCEN_UNARY(expm1)
HIPSCEN_UNARY(fabs)
HIPSCEN_UNARY(floor)
HIPSCEN_UNARY(log)
HIPSCEN_UNARY(log10)
HIPSCEN_UNARY(log1p)
HIPSCEN_UNARY(log2)
HIPSCEN_UNARY(rint)
HIPSCEN_UNARY(round)
HIPSCEN_UNARY(sin)
HIPSCEN_UNARY(sinh)
HIPSCEN_UNARY(sqrt)
HIPSCEN_UNARY(tan)
HIPSCEN_UNARY(tanh)
HIPSCEN_UNARY(trunc)
HIPSCEN_BINARY(atan2)
HIPSCEN_BINARY(copysign)
HIPSCEN_BINARY(fmax)
HIPSCEN_BINARY(fmin)
HIPSCEN_BINARY(fmod)
HIPSCEN_BINARY(hypot)
HIPSCEN_BINARY(pow)

#undef HIPSCEN_BINARY
#undef HIPSCEN_UNARY

extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
template <class Real> hipscen::If<hipscen::is_float<Real>, Real> fma(Real x, Real y, Real z) {
  return fmaf(x, y, z);
}

extern "C" int abs(int) noexcept;
template <class Real> hipscen::If<hipscen::is_real<Real>, Real> abs(Real x) { return fabs(x); }
template <class Long> hipscen::If<hipscen::is_long<Long>, Long> abs(Long x) {
  return x < 0 ? -x : x;
}

// Mixed operands take C++'s common type. Between floats, a number wins over a NaN.
#define HIPSCEN_EXTREME(name, comparison)                                                          \
  template <class Left, class Right>                                                               \
  constexpr auto name(Left left, Right right) -> decltype(left * right % 1) {                      \
    const decltype(left * right) x = left, y = right;                                              \
    return x comparison y ? x : y;                                                                 \
  }                                                                                                \
  template <class Left, class Right, class Real = decltype(Left() * Right())>                      \
  hipscen::If<hipscen::is_real<Real>, Real> name(Left left, Right right) {                         \
    return f##name(static_cast<Real>(left), static_cast<Real>(right));                             \
  }

HIPSCEN_EXTREME(min, <)
HIPSCEN_EXTREME(max, >)

#undef HIPSCEN_EXTREME
