// The conversion intrinsics in each rounding mode, such as `__float2int_rn`, and the bit casts.

namespace hipscen {
namespace scalar {

// One more than the largest value of an integer type: a power of two, so exact in a float.
template <class Integer, class Number> __device__ constexpr Number beyond() {
  return Number(1ull << (8 * sizeof(Integer) - 2)) * (Integer(-1) < 1 ? 2 : 4);
}

// Float to integer, saturating. As on NVIDIA's GPUs, a `float` NaN gives a 32-bit integer 0, and
// in every other pairing of types a NaN gives just the integer's top bit.
template <class Integer, class Number>
__device__ inline For<Integers, Integer> convert(Number from, Rounding way) {
  const Integer top_bit = Integer(1ull << (8 * sizeof(Integer) - 1));
  const Integer least = Integer(-1) < 1 ? top_bit : 0;
  if (from != from)
    return sizeof(Integer) == 4 && sizeof(Number) == 4 ? 0 : top_bit;
  const double whole = way == ToNearest   ? __builtin_rint(from)
                       : way == Upwards   ? __builtin_ceil(from)
                       : way == Downwards ? __builtin_floor(from)
                                          : from;
  return whole >= beyond<Integer, double>() ? ~least : whole <= least ? least : Integer(whole);
}

template <class Number, class Source>
__device__ inline For<Reals, Number> convert(Source from, Rounding way) {
  const Number near = Number(from);
  const bool overflows = (KindOf<Source>::kind & Integers) && near == beyond<Source, Number>();
  return redirect(near, overflows ? -1 : compare(from, Source(near)), way);
}

} // namespace scalar
} // namespace hipscen

#define HIPSCEN_CONVERSION(name, Source, Target, way)                                              \
  template <hipscen::scalar::Rounding Way = hipscen::scalar::way>                                  \
  __device__ inline Target name(Source from) {                                                     \
    return hipscen::scalar::convert<Target>(from, Way);                                            \
  }
#define HIPSCEN_CONVERSIONS(name, Source, Target)                                                  \
  HIPSCEN_CONVERSION(name##_rn, Source, Target, ToNearest)                                         \
  HIPSCEN_CONVERSION(name##_rz, Source, Target, TowardsZero)                                       \
  HIPSCEN_CONVERSION(name##_ru, Source, Target, Upwards)                                           \
  HIPSCEN_CONVERSION(name##_rd, Source, Target, Downwards)

HIPSCEN_CONVERSIONS(__float2int, float, int)
HIPSCEN_CONVERSIONS(__float2uint, float, unsigned)
HIPSCEN_CONVERSIONS(__float2ll, float, long long)
HIPSCEN_CONVERSIONS(__float2ull, float, unsigned long long)
HIPSCEN_CONVERSIONS(__double2int, double, int)
HIPSCEN_CONVERSIONS(__double2uint, double, unsigned)
HIPSCEN_CONVERSIONS(__double2ll, double, long long)
HIPSCEN_CONVERSIONS(__double2ull, double, unsigned long long)
HIPSCEN_CONVERSIONS(__double2float, double, float)
HIPSCEN_CONVERSIONS(__int2float, int, float)
HIPSCEN_CONVERSIONS(__uint2float, unsigned, float)
HIPSCEN_CONVERSIONS(__ll2float, long long, float)
HIPSCEN_CONVERSIONS(__ull2float, unsigned long long, float)
HIPSCEN_CONVERSIONS(__ll2double, long long, double)
HIPSCEN_CONVERSIONS(__ull2double, unsigned long long, double)
HIPSCEN_CONVERSION(__int2double_rn, int, double, ToNearest)
HIPSCEN_CONVERSION(__uint2double_rn, unsigned, double, ToNearest)

#undef HIPSCEN_CONVERSIONS
#undef HIPSCEN_CONVERSION

#define HIPSCEN_CAST(name, Source, Target)                                                         \
  HIPSCEN_BUILT_IN Target name(Source from) { return hipscen::scalar::bit_cast<Target>(from); }

HIPSCEN_CAST(__float_as_int, float, int)
HIPSCEN_CAST(__float_as_uint, float, unsigned)
HIPSCEN_CAST(__int_as_float, int, float)
HIPSCEN_CAST(__uint_as_float, unsigned, float)
HIPSCEN_CAST(__double_as_longlong, double, long long)
HIPSCEN_CAST(__longlong_as_double, long long, double)

#undef HIPSCEN_CAST

HIPSCEN_BUILT_IN int __double2hiint(double from) { return int(__double_as_longlong(from) >> 32); }
HIPSCEN_BUILT_IN int __double2loint(double from) { return int(__double_as_longlong(from)); }
HIPSCEN_BUILT_IN double __hiloint2double(int high, int low) {
  return hipscen::scalar::bit_cast<double>((unsigned long long)high << 32 | unsigned(low));
}
