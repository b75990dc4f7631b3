// Defines a 16-bit float type and its functions. half.h and bfloat16.h include it, having defined:
//
//   HIPSCEN_ONE, HIPSCEN_TWO     the type, and the type of a pair of them
//   HIPSCEN_WORD                 what stands for the type in the names of functions
//   HIPSCEN_FRACTION_BITS        the number of bits after the binary point
//   HIPSCEN_VENDOR_HAS_TYPES     only if the types and their operators are there already

#include <hipscen/float16/format.h>

#define HIPSCEN_PASTE(a, b, c) a##b##c
#define HIPSCEN_JOIN(a, b, c) HIPSCEN_PASTE(a, b, c)
#define HIPSCEN_NAME(before, after) HIPSCEN_JOIN(before, HIPSCEN_WORD, after)
#define HIPSCEN_RAW(Type) HIPSCEN_JOIN(Type, _raw, )
#define HIPSCEN_FORMAT                                                                             \
  hipscen::Float16Format<HIPSCEN_ONE, HIPSCEN_RAW(HIPSCEN_ONE), HIPSCEN_FRACTION_BITS>
// Each function is a template, so that the vendor's or the user's function of that name wins.
#define HIPSCEN_FUNCTION template <class Real = float> __host__ __device__ inline

#ifndef HIPSCEN_VENDOR_HAS_TYPES
#include <hipscen/float16/types.h>
#endif
#include <hipscen/float16/arithmetic.h>
#include <hipscen/float16/atomics.h>
#include <hipscen/float16/conversions.h>
#ifndef HIPSCEN_VENDOR_HAS_TYPES
#include <hipscen/float16/operators.h>
#endif

#undef HIPSCEN_FUNCTION
#undef HIPSCEN_FORMAT
#undef HIPSCEN_RAW
#undef HIPSCEN_NAME
#undef HIPSCEN_JOIN
#undef HIPSCEN_PASTE

#undef HIPSCEN_VENDOR_HAS_TYPES
#undef HIPSCEN_FRACTION_BITS
#undef HIPSCEN_WORD
#undef HIPSCEN_TWO
#undef HIPSCEN_ONE
