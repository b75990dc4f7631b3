// Part of float16/all.h: conversions, and moves between the halves of a pair. The comments below
// list the functions that are defined, by their names for `half`.

#define HIPSCEN_EACH_ROUNDING(define, ...)                                                         \
  define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(ru, __VA_ARGS__) define(rd, __VA_ARGS__)

// __int2half_rn
#define HIPSCEN_FROM(rounding, word, Type, convert)                                                \
  HIPSCEN_FUNCTION HIPSCEN_ONE HIPSCEN_NAME(__##word##2, _##rounding)(Type a) {                    \
    return HIPSCEN_FORMAT::convert(a, hipscen::Float16Rounding::rounding);                         \
  }

// __half2int_rn
#define HIPSCEN_TO(rounding, word, Integer)                                                        \
  HIPSCEN_FUNCTION Integer HIPSCEN_NAME(__, 2##word##_##rounding)(HIPSCEN_ONE a) {                 \
    return HIPSCEN_FORMAT::integer<Integer>(a, hipscen::Float16Rounding::rounding);                \
  }

#define HIPSCEN_INTEGER(word, Integer)                                                             \
  HIPSCEN_EACH_ROUNDING(HIPSCEN_FROM, word, Integer, of_integer)                                   \
  HIPSCEN_EACH_ROUNDING(HIPSCEN_TO, word, Integer)

// __half_as_short, __short_as_half
#define HIPSCEN_BITS(word, Integer)                                                                \
  HIPSCEN_FUNCTION Integer HIPSCEN_NAME(__, _as_##word)(HIPSCEN_ONE a) {                           \
    return static_cast<Integer>(HIPSCEN_FORMAT::bits(a));                                          \
  }                                                                                                \
  HIPSCEN_FUNCTION HIPSCEN_ONE HIPSCEN_NAME(__##word##_as_, )(Integer bits) {                      \
    return HIPSCEN_FORMAT::with_bits(static_cast<unsigned short>(bits));                           \
  }

// __low2float, __low2half, __low2half2, __lows2half2
#define HIPSCEN_SIDE(word, member)                                                                 \
  HIPSCEN_FUNCTION float __##word##2float(HIPSCEN_TWO a) {                                         \
    return HIPSCEN_FORMAT::value(a.member);                                                        \
  }                                                                                                \
  HIPSCEN_FUNCTION HIPSCEN_ONE HIPSCEN_NAME(__##word##2, )(HIPSCEN_TWO a) { return a.member; }     \
  HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(__##word##2, 2)(HIPSCEN_TWO a) {                       \
    return {a.member, a.member};                                                                   \
  }                                                                                                \
  HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(__##word##s2, 2)(HIPSCEN_TWO a, HIPSCEN_TWO b) {       \
    return {a.member, b.member};                                                                   \
  }

HIPSCEN_EACH_ROUNDING(HIPSCEN_FROM, float, float, rounded)
HIPSCEN_TO(rz, char, signed char)
HIPSCEN_TO(rz, uchar, unsigned char)
HIPSCEN_INTEGER(short, short)
HIPSCEN_INTEGER(ushort, unsigned short)
HIPSCEN_INTEGER(int, int)
HIPSCEN_INTEGER(uint, unsigned)
HIPSCEN_INTEGER(ll, long long)
HIPSCEN_INTEGER(ull, unsigned long long)
HIPSCEN_BITS(short, short)
HIPSCEN_BITS(ushort, unsigned short)
HIPSCEN_SIDE(low, x)
HIPSCEN_SIDE(high, y)

// __float2half, __double2half, __half2float
HIPSCEN_FUNCTION HIPSCEN_ONE HIPSCEN_NAME(__float2, )(float a) {
  return HIPSCEN_FORMAT::nearest(a);
}
HIPSCEN_FUNCTION HIPSCEN_ONE HIPSCEN_NAME(__double2, )(double a) {
  return HIPSCEN_FORMAT::rounded(a);
}
HIPSCEN_FUNCTION float HIPSCEN_NAME(__, 2float)(HIPSCEN_ONE a) { return HIPSCEN_FORMAT::value(a); }

// __floats2half2_rn, __float2half2_rn, __float22half2_rn, __half22float2
HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(__floats2, 2_rn)(float low, float high) {
  return {HIPSCEN_FORMAT::nearest(low), HIPSCEN_FORMAT::nearest(high)};
}
HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(__float2, 2_rn)(float a) {
  return HIPSCEN_NAME(__floats2, 2_rn)(a, a);
}
HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(__float22, 2_rn)(float2 a) {
  return HIPSCEN_NAME(__floats2, 2_rn)(a.x, a.y);
}
HIPSCEN_FUNCTION float2 HIPSCEN_NAME(__, 22float2)(HIPSCEN_TWO a) {
  return {HIPSCEN_FORMAT::value(a.x), HIPSCEN_FORMAT::value(a.y)};
}

// make_half2, __halves2half2, __half2half2
HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(make_, 2)(HIPSCEN_ONE low, HIPSCEN_ONE high) {
  return {low, high};
}
HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(__halves2, 2)(HIPSCEN_ONE low, HIPSCEN_ONE high) {
  return {low, high};
}
HIPSCEN_FUNCTION HIPSCEN_TWO HIPSCEN_NAME(HIPSCEN_NAME(__, 2), 2)(HIPSCEN_ONE a) { return {a, a}; }

HIPSCEN_FUNCTION HIPSCEN_TWO __lowhigh2highlow(HIPSCEN_TWO a) { return {a.y, a.x}; }

#undef HIPSCEN_SIDE
#undef HIPSCEN_BITS
#undef HIPSCEN_INTEGER
#undef HIPSCEN_TO
#undef HIPSCEN_FROM
#undef HIPSCEN_EACH_ROUNDING
