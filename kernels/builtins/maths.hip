#include "rows.h"

// Calls `sinf` or the overloaded `sin`.
#define CALL(name, ...)                                                                            \
  [&] {                                                                                            \
    if constexpr (Suffixed)                                                                        \
      return name##f(__VA_ARGS__);                                                                 \
    else                                                                                           \
      return name(__VA_ARGS__);                                                                    \
  }()

template <class Number, bool Suffixed>
__global__ void library(Number *results, const Number *xs, const Number *ys, const int *powers) {
  const Number x = xs[column()], y = ys[column()], z = -1.5;
  // NVIDIA's jn gives a NaN for tiny numbers.
  const Number moderate = x >= Number(0.25) && x <= 100 ? x : 1;
  const Number point[] = {x, y, z};
  const int power = powers[column()];
  Rows<Number> put(results);
  put(CALL(acos, x));
  put(CALL(acosh, x));
  put(CALL(asin, x));
  put(CALL(asinh, x));
  put(CALL(atan, x));
  put(CALL(atanh, x));
  put(CALL(cbrt, x));
  put(CALL(ceil, x));
  put(CALL(cos, x));
  put(CALL(cosh, x));
  put(CALL(cospi, x));
  put(CALL(cyl_bessel_i0, x));
  put(CALL(cyl_bessel_i1, x));
  put(CALL(erf, x));
  put(CALL(erfc, x));
  put(CALL(erfcinv, x));
  put(CALL(erfcx, x));
  put(CALL(erfinv, x));
  put(CALL(exp, x));
  put(CALL(exp10, x));
  put(CALL(exp2, x));
  put(CALL(expm1, x));
  put(CALL(fabs, x));
  put(CALL(floor, x));
  put(CALL(j0, x));
  put(CALL(j1, x));
  put(CALL(lgamma, x));
  put(CALL(log, x));
  put(CALL(log10, x));
  put(CALL(log1p, x));
  put(CALL(log2, x));
  put(CALL(logb, x));
  put(CALL(nearbyint, x));
  put(CALL(normcdf, x));
  put(CALL(normcdfinv, x));
  put(CALL(rcbrt, x));
  put(CALL(rint, x));
  put(CALL(round, x));
  put(CALL(rsqrt, x));
  put(CALL(sin, x));
  put(CALL(sinh, x));
  put(CALL(sinpi, x));
  put(CALL(sqrt, x));
  put(CALL(tan, x));
  put(CALL(tanh, x));
  put(CALL(tgamma, x));
  put(CALL(trunc, x));
  put(CALL(y0, x));
  put(CALL(y1, x));
  put(CALL(atan2, x, y));
  put(CALL(copysign, x, y));
  put(CALL(fdim, x, y));
  put(CALL(fmax, x, y));
  put(CALL(fmin, x, y));
  put(CALL(fmod, x, y));
  put(CALL(hypot, x, y));
  put(CALL(pow, x, y));
  put(CALL(remainder, x, y));
  put(CALL(rhypot, x, y));
  put(CALL(fma, x, y, z));
  put(CALL(norm3d, x, y, z));
  put(CALL(rnorm3d, x, y, z));
  put(CALL(norm4d, x, y, z, z));
  put(CALL(rnorm4d, x, y, z, z));
  put(CALL(ldexp, x, power));
  put(CALL(scalbn, x, power));
  put(CALL(scalbln, x, power));
  put(CALL(powi, x, 3));
  put(CALL(jn, 2, moderate));
  put(CALL(yn, 2, moderate));
  if constexpr (sizeof(Number) == 4) {
    put(normf(3, point));
    put(rnormf(3, point));
  } else {
    put(norm(3, point));
    put(rnorm(3, point));
  }

  Number sine, cosine, whole;
  CALL(sincos, x, &sine, &cosine);
  put(sine);
  put(cosine);
  CALL(sincospi, x, &sine, &cosine);
  put(sine);
  put(cosine);
  put(CALL(modf, x, &whole));
  put(whole);

  // C leaves these integers unspecified for other numbers, and all but three bits of `times`.
  const Number usual = x != 0 && isfinite(x) ? x : 1, small = fabs(x) < Number(1e9) ? x : 1;
  int exponent, times;
  put(CALL(frexp, usual, &exponent));
  put(exponent);
  put(CALL(remquo, small, z, &times));
  put(times % 8);
  put(CALL(ilogb, usual));
  put(CALL(lrint, small));
  put(CALL(llrint, small));
  put(CALL(lround, small));
  put(CALL(llround, small));

  put(min(x, y));
  put(max(x, y));
  put(min(float(z), double(x)));
  put(max(double(x), float(z)));
  put(abs(x));
  put(bool(isnan(x)) + 2 * bool(isinf(x)) + 4 * bool(isfinite(x)) + 8 * bool(signbit(x)));
  put(CALL(nan, ""));
  put(CALL(nextafter, x, y));
}
