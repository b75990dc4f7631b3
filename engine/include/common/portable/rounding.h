// Arithmetic intrinsics in each rounding mode, such as `__fadd_rz`. Each rounds to nearest and then
// finds the side on which the exact result lies, so it never sets the processor's rounding mode.

// HIP defines these as plain operators, which its compiler may fuse, so ours replace them by macro.
#ifdef __HIP__
#define __fadd_rn hipscen_fadd_rn
#define __fsub_rn hipscen_fsub_rn
#define __fmul_rn hipscen_fmul_rn
#define __fdiv_rn hipscen_fdiv_rn
#define __dadd_rn hipscen_dadd_rn
#define __dsub_rn hipscen_dsub_rn
#define __dmul_rn hipscen_dmul_rn
#define __ddiv_rn hipscen_ddiv_rn
#endif

namespace hipscen {
namespace scalar {

// Hides where a number came from, so that no option lets the compiler fuse a product into a sum.
// A pragma would not do: gcc has none, and clang ignores its own under -ffp-contract=fast.
template <class Number> __device__ inline Number unfused(Number number) {
#if defined(__AMDGCN__) && defined(__HIP_DEVICE_COMPILE__)
  __asm__("" : "+v"(number));
#elif defined(__x86_64__)
  __asm__("" : "+x"(number));
#else
  __asm__("" : "+m"(number));
#endif
  return number;
}

// The exact sign of `x * y + z - near`. All must be finite, and `near` close to `x * y + z`.
HIPSCEN_BUILT_IN __attribute__((noinline)) int excess_over(double near, double x, double y,
                                                           double z) {
  if (x == 0 || y == 0)
    return compare(z, near);
  // With the product scaled to about 1, nothing overflows or underflows.
  int x_power, y_power;
  x = __builtin_frexp(x, &x_power);
  y = __builtin_frexp(y, &y_power);
  double addend = __builtin_ldexp(z, -x_power - y_power);
  if (__builtin_fabs(addend) > 1e60)
    return compare(x * y, 0.0);
  if (z != 0 && __builtin_fabs(addend) < 1e-60)
    addend = __builtin_copysign(1e-60, z);
  double terms[] = {__builtin_fma(x, y, -unfused(x * y)), unfused(x * y), addend,
                    -__builtin_ldexp(near, -x_power - y_power)};
  // Error-free sums leave terms that do not overlap, so the last that is not 0 has the sign.
  for (int next = 2; next < 4; ++next)
    for (int earlier = 0; earlier < next; ++earlier) {
      const double total = terms[next] + terms[earlier], taken = total - terms[next];
      terms[earlier] = (terms[next] - (total - taken)) + (terms[earlier] - taken);
      terms[next] = total;
    }
  int last = 3;
  while (last > 0 && terms[last] == 0)
    --last;
  return compare(terms[last], 0.0);
}

// Rounds `x * y + z` in the mode `Way`, given the result `near` of rounding it to nearest.
template <Rounding Way, class Number>
__device__ inline Number round_fused(Number near, Number x, Number y, Number z) {
  if (Way == ToNearest || !__builtin_isfinite(x) || !__builtin_isfinite(y) ||
      !__builtin_isfinite(z))
    return near;
  const int excess = __builtin_isinf(near) ? compare(Number(0), near) : excess_over(near, x, y, z);
  // Terms that cancel give -0 when rounding down, and +0 otherwise.
  const bool cancels =
      near == 0 && !excess && (has_sign_bit(x) != has_sign_bit(y)) != has_sign_bit(z);
  return Way == Downwards && cancels ? -Number(0) : redirect(near, excess, Way);
}

template <Rounding Way, class Number> __device__ inline Number sum(Number x, Number y) {
  return round_fused<Way>(unfused(x) + unfused(y), x, Number(1), y);
}

template <Rounding Way, class Number> __device__ inline Number product(Number x, Number y) {
  const Number near = unfused(x * y);
  return round_fused<Way>(near, x, y, has_sign_bit(near) ? -Number(0) : Number(0));
}

template <Rounding Way, class Number> __device__ inline Number fused(Number x, Number y, Number z) {
  const Number near = sizeof(Number) == 4 ? __builtin_fmaf(float(x), float(y), float(z))
                                          : Number(__builtin_fma(x, y, z));
  return round_fused<Way>(near, x, y, z);
}

template <Rounding Way, class Number> __device__ inline Number quotient(Number x, Number y) {
  const Number near = unfused(x / y);
  if (Way == ToNearest || !__builtin_isfinite(x) || !__builtin_isfinite(y) || y == 0)
    return near;
  if (__builtin_isinf(near))
    return redirect(near, compare(Number(0), near), Way);
  return redirect(near, excess_over(x, near, y, 0) * compare(Number(0), y), Way);
}

template <Rounding Way, class Number> __device__ inline Number root(Number x) {
  const Number near = Number(__builtin_sqrt(x));
  if (Way == ToNearest || !__builtin_isfinite(near))
    return near;
  return redirect(near, -excess_over(x, near, near, 0), Way);
}

} // namespace scalar
} // namespace hipscen

#define HIPSCEN_ROUNDED(Number, name, parameters, way, operation, ...)                             \
  template <hipscen::scalar::Rounding Way = hipscen::scalar::way>                                  \
  __device__ inline Number name parameters {                                                       \
    return hipscen::scalar::operation<Way, Number>(__VA_ARGS__);                                   \
  }
#define HIPSCEN_EACH_WAY(Number, name, parameters, ...)                                            \
  HIPSCEN_ROUNDED(Number, name##_rn, parameters, ToNearest, __VA_ARGS__)                           \
  HIPSCEN_ROUNDED(Number, name##_rz, parameters, TowardsZero, __VA_ARGS__)                         \
  HIPSCEN_ROUNDED(Number, name##_ru, parameters, Upwards, __VA_ARGS__)                             \
  HIPSCEN_ROUNDED(Number, name##_rd, parameters, Downwards, __VA_ARGS__)
#define HIPSCEN_ARITHMETIC(Number, prefix)                                                         \
  HIPSCEN_EACH_WAY(Number, prefix##add, (Number x, Number y), sum, x, y)                           \
  HIPSCEN_EACH_WAY(Number, prefix##sub, (Number x, Number y), sum, x, -y)                          \
  HIPSCEN_EACH_WAY(Number, prefix##mul, (Number x, Number y), product, x, y)                       \
  HIPSCEN_EACH_WAY(Number, prefix##div, (Number x, Number y), quotient, x, y)                      \
  HIPSCEN_EACH_WAY(Number, prefix##rcp, (Number x), quotient, 1, x)                                \
  HIPSCEN_EACH_WAY(Number, prefix##sqrt, (Number x), root, x)

HIPSCEN_ARITHMETIC(float, __f)
HIPSCEN_ARITHMETIC(double, __d)
HIPSCEN_EACH_WAY(float, __fmaf, (float x, float y, float z), fused, x, y, z)
HIPSCEN_EACH_WAY(double, __fma, (double x, double y, double z), fused, x, y, z)

#undef HIPSCEN_ARITHMETIC
#undef HIPSCEN_EACH_WAY
#undef HIPSCEN_ROUNDED
