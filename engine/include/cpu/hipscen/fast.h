// The fast, approximate intrinsics, such as `__expf`, on the CPU device. They are as accurate as
// the C library, but valid only for the arguments that they are valid for on NVIDIA's GPUs.
#pragma once

#include <hipscen/maths.h>

HIPSCEN_BUILT_IN float __cosf(float x) { return cosf(x); }
HIPSCEN_BUILT_IN float __exp10f(float x) { return exp10f(x); }
HIPSCEN_BUILT_IN float __expf(float x) { return expf(x); }
HIPSCEN_BUILT_IN float __log10f(float x) { return log10f(x); }
HIPSCEN_BUILT_IN float __log2f(float x) { return log2f(x); }
HIPSCEN_BUILT_IN float __logf(float x) { return logf(x); }
HIPSCEN_BUILT_IN void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
HIPSCEN_BUILT_IN float __sinf(float x) { return sinf(x); }
HIPSCEN_BUILT_IN float __tanf(float x) { return tanf(x); }
HIPSCEN_BUILT_IN float __tanhf(float x) { return tanhf(x); }

// glibc's <math.h> declares these names but its library lacks them, so they are made to link to the
// plain functions.
#pragma redefine_extname __cosf cosf
#pragma redefine_extname __exp10f exp10f
#pragma redefine_extname __expf expf
#pragma redefine_extname __log10f log10f
#pragma redefine_extname __log2f log2f
#pragma redefine_extname __logf logf
#pragma redefine_extname __sincosf sincosf
#pragma redefine_extname __sinf sinf
#pragma redefine_extname __tanf tanf
#pragma redefine_extname __tanhf tanhf

// glibc declares this name too. Unlike `powf`, it gives a NaN for a negative base.
extern "C" inline float __powf(float x, float y) noexcept { return exp2f(y * log2f(x)); }

HIPSCEN_BUILT_IN float fdividef(float x, float y) { return x / y; }

// A GPU multiplies by 1 / y, which it flushes to 0 if subnormal, so a huge `y` gives 0 or NaN.
HIPSCEN_BUILT_IN float __fdividef(float x, float y) {
  return __builtin_fabsf(y) > 0x1p126f ? x * __builtin_copysignf(0, y) : x / y;
}

HIPSCEN_BUILT_IN float __frsqrt_rn(float x) { return float(1 / __builtin_sqrt(x)); }
HIPSCEN_BUILT_IN float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
