// Part of float16/all.h: arithmetic, comparisons and maths, each for one number and for a pair.

#define HIPSCEN_UNARY(name, pair_name, result)                                                     \
  HIPSCEN_FUNCTION HIPSCEN_ONE name(HIPSCEN_ONE a) {                                               \
    const Real x = HIPSCEN_FORMAT::value(a);                                                       \
    return HIPSCEN_FORMAT::nearest(result);                                                        \
  }                                                                                                \
  HIPSCEN_FUNCTION HIPSCEN_TWO pair_name(HIPSCEN_TWO a) {                                          \
    return {name<Real>(a.x), name<Real>(a.y)};                                                     \
  }

#define HIPSCEN_BINARY(name, pair_name, result)                                                    \
  HIPSCEN_FUNCTION HIPSCEN_ONE name(HIPSCEN_ONE a, HIPSCEN_ONE b) { return result; }               \
  HIPSCEN_FUNCTION HIPSCEN_TWO pair_name(HIPSCEN_TWO a, HIPSCEN_TWO b) {                           \
    return {name(a.x, b.x), name(a.y, b.y)};                                                       \
  }

#define HIPSCEN_FUSED(suffix, result)                                                              \
  HIPSCEN_FUNCTION HIPSCEN_ONE __hfma##suffix(HIPSCEN_ONE a, HIPSCEN_ONE b, HIPSCEN_ONE c) {       \
    return result(HIPSCEN_FORMAT::fused(a, b, c));                                                 \
  }                                                                                                \
  HIPSCEN_FUNCTION HIPSCEN_TWO __hfma2##suffix(HIPSCEN_TWO a, HIPSCEN_TWO b, HIPSCEN_TWO c) {      \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                         \
  }

#define HIPSCEN_RESULT(symbol)                                                                     \
  HIPSCEN_FORMAT::nearest(HIPSCEN_FORMAT::value(a) symbol HIPSCEN_FORMAT::value(b))

// The `_rn` forms equal the plain ones: `_rn` only forbids fusing, which is never done here.
#define HIPSCEN_ARITHMETIC(name, symbol)                                                           \
  HIPSCEN_BINARY(name, name##2, HIPSCEN_RESULT(symbol))                                            \
  HIPSCEN_BINARY(name##_rn, name##2_rn, HIPSCEN_RESULT(symbol))                                    \
  HIPSCEN_BINARY(name##_sat, name##2_sat, HIPSCEN_FORMAT::saturated(HIPSCEN_RESULT(symbol)))

#define HIPSCEN_EXTREME(name, wants_least)                                                         \
  HIPSCEN_BINARY(name, name##2, HIPSCEN_FORMAT::extreme(a, b, wants_least))                        \
  HIPSCEN_BINARY(name##_nan, name##2_nan,                                                          \
                 HIPSCEN_FORMAT::is_nan(a) || HIPSCEN_FORMAT::is_nan(b)                            \
                     ? HIPSCEN_FORMAT::with_bits(HIPSCEN_FORMAT::nan)                              \
                     : HIPSCEN_FORMAT::extreme(a, b, wants_least))

#define HIPSCEN_COMPARISON(name, holds)                                                            \
  HIPSCEN_FUNCTION bool __h##name(HIPSCEN_ONE a, HIPSCEN_ONE b) {                                  \
    const float x = HIPSCEN_FORMAT::value(a), y = HIPSCEN_FORMAT::value(b);                        \
    return holds;                                                                                  \
  }                                                                                                \
  HIPSCEN_FUNCTION HIPSCEN_TWO __h##name##2(HIPSCEN_TWO a, HIPSCEN_TWO b) {                        \
    return {HIPSCEN_FORMAT::truth(__h##name(a.x, b.x)),                                            \
            HIPSCEN_FORMAT::truth(__h##name(a.y, b.y))};                                           \
  }                                                                                                \
  HIPSCEN_FUNCTION unsigned __h##name##2_mask(HIPSCEN_TWO a, HIPSCEN_TWO b) {                      \
    return (__h##name<Real>(a.x, b.x) ? 0xffffu : 0) |                                             \
           (__h##name<Real>(a.y, b.y) ? 0xffff0000u : 0);                                          \
  }                                                                                                \
  HIPSCEN_FUNCTION bool __hb##name##2(HIPSCEN_TWO a, HIPSCEN_TWO b) {                              \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                             \
  }

HIPSCEN_ARITHMETIC(__hadd, +)
HIPSCEN_ARITHMETIC(__hsub, -)
HIPSCEN_ARITHMETIC(__hmul, *)
HIPSCEN_BINARY(__hdiv, __h2div, HIPSCEN_RESULT(/))
HIPSCEN_FUSED(, )
HIPSCEN_FUSED(_sat, HIPSCEN_FORMAT::saturated)
HIPSCEN_FUSED(_relu, HIPSCEN_FORMAT::rectified)
HIPSCEN_EXTREME(__hmin, true)
HIPSCEN_EXTREME(__hmax, false)
HIPSCEN_UNARY(__hneg, __hneg2, -x)
HIPSCEN_UNARY(__habs, __habs2, __builtin_fabsf(x))

// a * b + c, with each pair as a complex number.
HIPSCEN_FUNCTION HIPSCEN_TWO __hcmadd(HIPSCEN_TWO a, HIPSCEN_TWO b, HIPSCEN_TWO c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

// The comparisons that end in `u` also hold if either side is NaN.
HIPSCEN_COMPARISON(eq, x == y)
HIPSCEN_COMPARISON(ne, (x < y) || (x > y))
HIPSCEN_COMPARISON(lt, x < y)
HIPSCEN_COMPARISON(le, x <= y)
HIPSCEN_COMPARISON(gt, x > y)
HIPSCEN_COMPARISON(ge, x >= y)
HIPSCEN_COMPARISON(equ, !(x < y) && !(x > y))
HIPSCEN_COMPARISON(neu, x != y)
HIPSCEN_COMPARISON(ltu, !(x >= y))
HIPSCEN_COMPARISON(leu, !(x > y))
HIPSCEN_COMPARISON(gtu, !(x <= y))
HIPSCEN_COMPARISON(geu, !(x < y))

HIPSCEN_FUNCTION bool __hisnan(HIPSCEN_ONE a) { return HIPSCEN_FORMAT::is_nan(a); }
HIPSCEN_FUNCTION HIPSCEN_TWO __hisnan2(HIPSCEN_TWO a) {
  return {HIPSCEN_FORMAT::truth(__hisnan(a.x)), HIPSCEN_FORMAT::truth(__hisnan(a.y))};
}

// The sign of an infinity, and otherwise 0.
HIPSCEN_FUNCTION int __hisinf(HIPSCEN_ONE a) {
  const unsigned bits = HIPSCEN_FORMAT::bits(a), infinity = HIPSCEN_FORMAT::infinity;
  return (bits == infinity) - (bits == (HIPSCEN_FORMAT::sign | infinity));
}
HIPSCEN_FUNCTION HIPSCEN_TWO __hisinf2(HIPSCEN_TWO a) {
  return {HIPSCEN_FORMAT::truth(__hisinf(a.x)), HIPSCEN_FORMAT::truth(__hisinf(a.y))};
}

// The maths functions, computed in `float`. The type of `x` is a template parameter, so a compiler
// that lacks, say, `tanhf` complains only if `htanh` is used.
#define HIPSCEN_MATHS(name, result) HIPSCEN_UNARY(h##name, h2##name, result)
HIPSCEN_MATHS(ceil, __builtin_ceilf(x))
HIPSCEN_MATHS(floor, __builtin_floorf(x))
HIPSCEN_MATHS(rint, __builtin_rintf(x))
HIPSCEN_MATHS(trunc, __builtin_truncf(x))
HIPSCEN_MATHS(rcp, 1 / x)
HIPSCEN_MATHS(sqrt, sqrtf(x))
HIPSCEN_MATHS(rsqrt, 1 / sqrtf(x))
HIPSCEN_MATHS(exp, expf(x))
HIPSCEN_MATHS(exp2, exp2f(x))
HIPSCEN_MATHS(exp10, powf(10, x))
HIPSCEN_MATHS(log, logf(x))
HIPSCEN_MATHS(log2, log2f(x))
HIPSCEN_MATHS(log10, log10f(x))
HIPSCEN_MATHS(sin, sinf(x))
HIPSCEN_MATHS(cos, cosf(x))
HIPSCEN_MATHS(tanh, tanhf(x))
HIPSCEN_MATHS(tanh_approx, tanhf(x))

#undef HIPSCEN_MATHS
#undef HIPSCEN_COMPARISON
#undef HIPSCEN_EXTREME
#undef HIPSCEN_ARITHMETIC
#undef HIPSCEN_RESULT
#undef HIPSCEN_FUSED
#undef HIPSCEN_BINARY
#undef HIPSCEN_UNARY
