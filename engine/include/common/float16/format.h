// The 16-bit floating-point formats, in integer and `float` arithmetic alone. Where IEEE 754 leaves
// a choice, as with NaN, this does what an NVIDIA GPU does.
#pragma once

struct __half;
struct __hip_bfloat16;

namespace hipscen {

template <class Type> struct IsFloat16 {};
template <> struct IsFloat16<__half> {
  using Yes = void;
};
template <> struct IsFloat16<__hip_bfloat16> {
  using Yes = void;
};

// Named as the suffixes of the conversions are: to nearest, towards zero, up and down.
enum class Float16Rounding { rn, rz, ru, rd };

template <class To, class From> __host__ __device__ inline To with_bits_of(From value) {
  const union {
    From from;
    To to;
  } both = {value};
  return both.to;
}

template <class Number, class Raw, int FractionBits> struct Float16Format {
  using Rounding = Float16Rounding;
  using Wide = unsigned long long;

  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr bool is_top_of_float = bias == 127;
  static constexpr unsigned sign = 0x8000, nan = 0x7fff;
  static constexpr unsigned infinity = nan >> FractionBits << FractionBits;
  static constexpr unsigned one = bias << FractionBits;

  __host__ __device__ static unsigned short bits(Number number) {
    const Raw raw = number;
    return raw.x;
  }

  __host__ __device__ static Number with_bits(unsigned bits) {
    Raw raw;
    raw.x = static_cast<unsigned short>(bits);
    return raw;
  }

  __host__ __device__ static bool is_nan(Number number) { return (bits(number) & nan) > infinity; }

  __host__ __device__ static float value(Number number) {
    const unsigned all = bits(number), magnitude = all & ~sign;
    if (is_top_of_float)
      return with_bits_of<float>(all << 16);
    if (magnitude > infinity)
      return with_bits_of<float>(0x7fffffffu);
    const unsigned normal = (magnitude << (23 - FractionBits)) + ((127u - bias) << 23);
    const float subnormal = float(magnitude) / float(1 << 24);
    const unsigned wide = magnitude == infinity       ? 0x7f800000u
                          : magnitude >> FractionBits ? normal
                                                      : with_bits_of<unsigned>(subnormal);
    return with_bits_of<float>((all & sign) << 16 | wide);
  }

  // Rounds `magnitude` times two to the power of `exponent`.
  __host__ __device__ __attribute__((noinline)) static Number
  scaled(bool is_negative, Wide magnitude, int exponent, Rounding rounding) {
    const unsigned sign_bit = is_negative ? sign : 0;
    if (magnitude == 0)
      return with_bits(sign_bit);
    const int top = 63 - __builtin_clzll(magnitude) + exponent;
    const int scale = top > -bias ? top : 1 - bias;
    const int excess = scale - FractionBits - exponent;
    const bool is_nearest = rounding == Rounding::rn;
    const bool is_outward = rounding == (is_negative ? Rounding::rd : Rounding::ru);
    Wide kept = excess < 0 ? magnitude << -excess : magnitude;
    if (excess > 0) {
      // The cap is safe: only a double needs a longer shift, and its 53 bits are below `half_step`.
      const int shift = excess < 63 ? excess : 63;
      const Wide half_step = 1ull << (shift - 1), rest = magnitude & (2 * half_step - 1);
      kept >>= shift;
      kept += is_nearest ? rest + (kept & 1) > half_step : is_outward && rest != 0;
    }
    // The leading one, and any carry, add to the exponent.
    const unsigned result = (unsigned(scale + bias - 1) << FractionBits) + unsigned(kept);
    const unsigned limit = is_nearest || is_outward ? infinity : infinity - 1;
    return with_bits(sign_bit | (result < limit ? result : limit));
  }

  __host__ __device__ static Number rounded(double real, Rounding rounding = Rounding::rn) {
    const Wide all = with_bits_of<Wide>(real), leading_one = 1ull << 52;
    const Wide fraction = all & (leading_one - 1);
    const int field = int(all >> 52) & 0x7ff;
    if (field == 0x7ff)
      return with_bits(fraction ? nan : (unsigned(all >> 48) & sign) | infinity);
    return field ? scaled(all >> 63, leading_one | fraction, field - 1075, rounding)
                 : scaled(all >> 63, fraction, -1074, rounding);
  }

  // Rounds a float to nearest. A float has over twice this format's digits, so a sum, product,
  // quotient or root that was first rounded to a float still comes out as if rounded once.
  __host__ __device__ static Number nearest(float real) {
    const unsigned all = with_bits_of<unsigned>(real), magnitude = all << 1 >> 1;
    const unsigned excess = 23 - FractionBits, offset = (127u - bias) << 23;
    const unsigned nudge = (1u << (excess - 1)) - 1 + (magnitude >> excess & 1);
    const unsigned normal = (magnitude - offset + nudge) >> excess;
    // Adding 0.5f does the rounding: its last bit is worth the same as a subnormal `half`'s.
    const unsigned subnormal = with_bits_of<unsigned>(__builtin_fabsf(real) + 0.5f) & nan;
    const bool is_subnormal = !is_top_of_float && magnitude < offset + (1u << 23);
    const unsigned result = is_subnormal ? subnormal : normal < infinity ? normal : infinity;
    return with_bits(magnitude > 0x7f800000u ? nan : (all >> 16 & sign) | result);
  }

  template <class Integer>
  __host__ __device__ static Number of_integer(Integer integer, Rounding rounding = Rounding::rn) {
    const bool is_negative = Integer(-1) < 1 && Wide(integer) >> 63;
    return scaled(is_negative, is_negative ? -Wide(integer) : Wide(integer), 0, rounding);
  }

  // Converts to an integer, saturating. NaN gives 0, except that it sets a 64-bit type's top bit.
  template <class Integer>
  __host__ __device__ static Integer integer(Number number, Rounding rounding = Rounding::rz) {
    if (is_nan(number))
      return Integer(1ull << 63);
    const Integer most = Integer(~0ull >> (64 - 8 * sizeof(Integer) + (Integer(-1) < 1)));
    const Integer least = Integer(~most);
    const float real = value(number);
    const float whole = rounding == Rounding::rn   ? __builtin_rintf(real)
                        : rounding == Rounding::ru ? __builtin_ceilf(real)
                        : rounding == Rounding::rd ? __builtin_floorf(real)
                                                   : real;
    return whole <= float(least) ? least : whole >= float(most) ? most : Integer(whole);
  }

  // a * b + c, rounded once. The product is exact in a double. An inexact sum is moved to its odd
  // neighbour, which is never a tie, so that only the last rounding counts.
  __host__ __device__ static Number fused(Number a, Number b, Number c) {
    const double product = double(value(a)) * double(value(b)), addend = value(c);
    const double sum = product + addend, added = sum - product;
    const double error = (product - (sum - added)) + (addend - added);
    Wide all = with_bits_of<Wide>(sum);
    if ((error < 0 || error > 0) && all % 2 == 0)
      all = (error < 0) == (sum < 0) ? all + 1 : all - 1;
    return rounded(with_bits_of<double>(all));
  }

  __host__ __device__ static Number saturated(Number number) {
    return value(number) > 1 ? with_bits(one) : value(number) > 0 ? number : with_bits(0);
  }

  __host__ __device__ static Number rectified(Number number) {
    return bits(number) & sign ? with_bits(0) : number;
  }

  // The minimum or the maximum. A number wins over a NaN, and -0 is less than +0.
  __host__ __device__ static Number extreme(Number a, Number b, bool wants_least) {
    if (is_nan(a) || is_nan(b))
      return !is_nan(a) ? a : !is_nan(b) ? b : with_bits(nan);
    const bool is_less = value(a) < value(b) || (value(a) == value(b) && bits(a) > bits(b));
    return is_less == wants_least ? a : b;
  }

  __host__ __device__ static Number truth(bool holds) { return with_bits(holds ? one : 0); }
};

} // namespace hipscen
