// The conversions of `half` or `bfloat16`, with rows in the order rn, rz, ru, rd.
#include "narrow.h"

#define FROM(word, value)                                                                          \
  NAMED(__##word##2, _rn)(value), NAMED(__##word##2, _rz)(value), NAMED(__##word##2, _ru)(value),  \
      NAMED(__##word##2, _rd)(value), One(value)

#define TO(word, Integer)                                                                          \
  NAMED(__, 2##word##_rn)(a), NAMED(__, 2##word##_rz)(a), NAMED(__, 2##word##_ru)(a),              \
      NAMED(__, 2##word##_rd)(a), static_cast<Integer>(a)

using ll = long long;
using ull = unsigned long long;
using us = unsigned short;

__global__ void from_reals(const float *floats, const double *doubles, One *of_floats,
                           One *of_doubles) {
  const float a = floats[column()], b = floats[mirror()];
  put(of_floats, FROM(float, a), NAMED(__float2, )(a), NAMED(__floats2, 2_rn)(a, b));
  put(of_floats, NAMED(__float22, 2_rn)(make_float2(a, b)), NAMED(__float2, 2_rn)(a).x,
      NAMED(__float2, 2_rn)(a).y);
  put(of_doubles, NAMED(__double2, )(doubles[column()]), One(doubles[column()]));
}

__global__ void from_integers(const ll *integers, One *results, One *of_longs) {
  const ll a = integers[column()];
  put(results, FROM(short, short(a)), FROM(ushort, us(a)), FROM(int, int(a)));
  put(results, FROM(uint, unsigned(a)), FROM(ll, a), FROM(ull, ull(a)));
  put(of_longs, One(long(a)), One(static_cast<unsigned long>(a)));
}

__global__ void to_others(const One *as, ll *integers, ll *more_integers, float *floats,
                          ll *patterns, Other *others) {
  const One a = as[column()], b = as[mirror()];
  put(integers, TO(short, short), TO(ushort, us), TO(int, int), TO(uint, unsigned), TO(ll, ll),
      TO(ull, ull));
  put(more_integers, NAMED(__, 2char_rz)(a), static_cast<signed char>(a), char(a));
  put(more_integers, NAMED(__, 2uchar_rz)(a), static_cast<unsigned char>(a));
  put(more_integers, long(a), static_cast<unsigned long>(a));
  put(floats, float(a), NAMED(__, 2float)(a), __low2float(Two(a, b)), __high2float(Two(b, a)));
  put(floats, NAMED(__, 22float2)(Two(a, b)).x, NAMED(__, 22float2)(Two(b, a)).y);
  const short bits = NAMED(__, _as_short)(a);
  put(patterns, us(bits), NAMED(__, _as_ushort)(NAMED(__short_as_, )(bits)),
      NAMED(__, _as_ushort)(NAMED(__ushort_as_, )(us(bits))));
#ifdef __AMDGCN__
  put(others, Other(float(a))); // HIP's `half` has no constructor from `bfloat16`.
#else
  put(others, Other(a));
#endif
}
