// The maths functions that GPUs have and C lacks, for the CPU device. Each is computed in a wider
// type and then rounded.
#pragma once

#include <hipscen/maths.h>

namespace hipscen::special {

using Wide = long double;

constexpr Wide half_turn = 3.14159265358979323846264338327950288L;
constexpr Wide root_of_pi = 1.77245385090551602729816748334114518L;
constexpr Wide root_of_two = 1.41421356237309504880168872420969808L;

HIPSCEN_BUILT_IN Wide sine_of_half_turns(Wide x) {
  const Wide near = __builtin_remainderl(x, 2);
  const Wide folded = near > 0.5L ? 1 - near : near < -0.5L ? -1 - near : near;
  return folded == 0 ? __builtin_copysignl(0, x) : __builtin_sinl(half_turn * folded);
}

HIPSCEN_BUILT_IN Wide cosine_of_half_turns(Wide x) {
  return __builtin_sinl(half_turn * (0.5L - __builtin_fabsl(__builtin_remainderl(x, 2))));
}

// Solves erf(x) = `share` by Newton's method, on erf near 0 and on log(erfc) in the tails. The
// caller also gives `tail`, which is 1 - |share|, because rounding can spoil either of the two.
HIPSCEN_BUILT_IN Wide inverse_erf(Wide share, Wide tail) {
  if (!(tail > 0))
    return tail == 0 ? share * __builtin_infl() : __builtin_nanl("");
  if (tail > 0.5L) {
    Wide x = share * root_of_pi / 2;
    for (int iteration = 0; iteration < 4 && x != 0; ++iteration)
      x -= (__builtin_erfl(x) - share) * root_of_pi / 2 * __builtin_expl(x * x);
    return x;
  }
  Wide x = __builtin_sqrtl(-__builtin_logl(tail));
  for (int iteration = 0; iteration < 6; ++iteration) {
    const Wide rest = __builtin_erfcl(x);
    x += __builtin_logl(rest / tail) * rest * root_of_pi / 2 * __builtin_expl(x * x);
  }
  return __builtin_copysignl(x, share);
}

HIPSCEN_BUILT_IN Wide inverse_erfc(Wide x) { return inverse_erf(1 - x, x > 1 ? 2 - x : x); }

HIPSCEN_BUILT_IN Wide scaled_erfc(Wide x) {
  if (x < 25)
    return __builtin_expl(x * x) * __builtin_erfcl(x);
  Wide series = 1;
  for (int odd = 19; odd > 0; odd -= 2)
    series = 1 - series * odd / (2 * x * x);
  return series / (x * root_of_pi);
}

// The power series has no negative terms, so it loses nothing. Past 800 a double has overflowed.
HIPSCEN_BUILT_IN Wide modified_bessel(int order, Wide x) {
  Wide term = order ? x / 2 : 1, total = term;
  if (!(__builtin_fabsl(x) < 800))
    return (order ? x : x * x) * __builtin_infl();
  for (int iteration = 1; __builtin_fabsl(term) > __builtin_fabsl(total) * 1e-20L; ++iteration)
    total += term *= x * x / (4 * iteration * (iteration + order));
  return total;
}

// The Euclidean length of a vector. As with `hypot`, an infinity wins over a NaN.
template <class Number> Wide length(int dimensions, const Number *coordinates) {
  Wide squares = 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (__builtin_isinf(coordinates[axis]))
      return __builtin_infl();
    squares += Wide(coordinates[axis]) * coordinates[axis];
  }
  return __builtin_sqrtl(squares);
}

template <class... Number> Wide length_of(Number... coordinate) {
  const double coordinates[] = {coordinate...};
  return length(sizeof...(Number), coordinates);
}

} // namespace hipscen::special

// `parameters` is a macro, which makes the list from the type of the numbers.
#define HIPSCEN_SPECIAL(name, parameters, ...)                                                     \
  HIPSCEN_BUILT_IN double name(parameters(double)) { return double(__VA_ARGS__); }                 \
  HIPSCEN_BUILT_IN float name##f(parameters(float)) { return float(__VA_ARGS__); }                 \
  template <class Number>                                                                          \
  hipscen::scalar::For<hipscen::scalar::Singles, Number> name(parameters(Number)) {                \
    return float(__VA_ARGS__);                                                                     \
  }
#define HIPSCEN_1(Number) Number x
#define HIPSCEN_2(Number) Number x, Number y
#define HIPSCEN_3(Number) Number x, Number y, Number z
#define HIPSCEN_4(Number) Number x, Number y, Number z, Number w
#define HIPSCEN_ARRAY(Number) int dimensions, const Number *x
#define HIPSCEN_POWER(Number) Number x, int exponent

HIPSCEN_SPECIAL(rsqrt, HIPSCEN_1,
                sizeof x == 4 ? 1 / __builtin_sqrt(x) : double(1 / __builtin_sqrtl(x)))
HIPSCEN_SPECIAL(rcbrt, HIPSCEN_1, 1 / __builtin_cbrtl(x))
HIPSCEN_SPECIAL(sinpi, HIPSCEN_1, hipscen::special::sine_of_half_turns(x))
HIPSCEN_SPECIAL(cospi, HIPSCEN_1, hipscen::special::cosine_of_half_turns(x))
HIPSCEN_SPECIAL(erfinv, HIPSCEN_1, hipscen::special::inverse_erf(x, 1 - __builtin_fabsl(x)))
HIPSCEN_SPECIAL(erfcinv, HIPSCEN_1, hipscen::special::inverse_erfc(x))
HIPSCEN_SPECIAL(erfcx, HIPSCEN_1, hipscen::special::scaled_erfc(x))
HIPSCEN_SPECIAL(normcdf, HIPSCEN_1, __builtin_erfcl(-x / hipscen::special::root_of_two) / 2)
HIPSCEN_SPECIAL(normcdfinv, HIPSCEN_1,
                0 - hipscen::special::root_of_two * hipscen::special::inverse_erfc(2.0L * x))
HIPSCEN_SPECIAL(cyl_bessel_i0, HIPSCEN_1, hipscen::special::modified_bessel(0, x))
HIPSCEN_SPECIAL(cyl_bessel_i1, HIPSCEN_1, hipscen::special::modified_bessel(1, x))
HIPSCEN_SPECIAL(rhypot, HIPSCEN_2, 1 / hipscen::special::length_of(x, y))
HIPSCEN_SPECIAL(norm3d, HIPSCEN_3, hipscen::special::length_of(x, y, z))
HIPSCEN_SPECIAL(rnorm3d, HIPSCEN_3, 1 / hipscen::special::length_of(x, y, z))
HIPSCEN_SPECIAL(norm4d, HIPSCEN_4, hipscen::special::length_of(x, y, z, w))
HIPSCEN_SPECIAL(rnorm4d, HIPSCEN_4, 1 / hipscen::special::length_of(x, y, z, w))
HIPSCEN_SPECIAL(norm, HIPSCEN_ARRAY, hipscen::special::length(dimensions, x))
HIPSCEN_SPECIAL(rnorm, HIPSCEN_ARRAY, 1 / hipscen::special::length(dimensions, x))
HIPSCEN_SPECIAL(powi, HIPSCEN_POWER, __builtin_pow(x, exponent))

#undef HIPSCEN_POWER
#undef HIPSCEN_ARRAY
#undef HIPSCEN_4
#undef HIPSCEN_3
#undef HIPSCEN_2
#undef HIPSCEN_1
#undef HIPSCEN_SPECIAL

#define HIPSCEN_BOTH(name, Number)                                                                 \
  HIPSCEN_BUILT_IN void name(Number x, Number *sine, Number *cosine) {                             \
    *sine = Number(hipscen::special::sine_of_half_turns(x));                                       \
    *cosine = Number(hipscen::special::cosine_of_half_turns(x));                                   \
  }

HIPSCEN_BOTH(sincospi, double)
HIPSCEN_BOTH(sincospi, float)
HIPSCEN_BOTH(sincospif, float)

#undef HIPSCEN_BOTH
