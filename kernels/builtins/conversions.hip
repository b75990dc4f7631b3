#include "rows.h"

#include <hip/hip_math_constants.h>
#include <math_constants.h>

#define EACH_WAY(name, from, stored)                                                               \
  put(stored(name##_rn(from)));                                                                    \
  put(stored(name##_rz(from)));                                                                    \
  put(stored(name##_ru(from)));                                                                    \
  put(stored(name##_rd(from)))

__global__ void to_integers(unsigned long long *results, const float *floats,
                            const double *doubles) {
  const float narrow = floats[column()];
  const double wide = doubles[column()];
  Rows<unsigned long long> put(results);
  EACH_WAY(__float2int, narrow, );
  EACH_WAY(__float2uint, narrow, );
  EACH_WAY(__float2ll, narrow, );
  EACH_WAY(__float2ull, narrow, );
  EACH_WAY(__double2int, wide, );
  EACH_WAY(__double2uint, wide, );
  EACH_WAY(__double2ll, wide, );
  EACH_WAY(__double2ull, wide, );
}

__global__ void from_integers(unsigned long long *results, const long long *integers) {
  const long long from = integers[column()];
  Rows<unsigned long long> put(results);
  EACH_WAY(__int2float, int(from), __float_as_uint);
  EACH_WAY(__uint2float, unsigned(from), __float_as_uint);
  EACH_WAY(__ll2float, from, __float_as_uint);
  EACH_WAY(__ull2float, from, __float_as_uint);
  EACH_WAY(__ll2double, from, __double_as_longlong);
  EACH_WAY(__ull2double, from, __double_as_longlong);
  put(__double_as_longlong(__int2double_rn(int(from))));
  put(__double_as_longlong(__uint2double_rn(unsigned(from))));
}

__global__ void narrow(float *results, const double *doubles) {
  Rows<float> put(results);
  EACH_WAY(__double2float, doubles[column()], );
}

// Takes each number apart and puts it together again.
__global__ void cast(int *words, float *new_floats, double *new_doubles, const float *floats,
                     const double *doubles) {
  const float narrow = floats[column()];
  const double wide = doubles[column()];
  Rows<int> put(words);
  put(__float_as_int(narrow));
  put(__double2loint(wide));
  put(__double2hiint(wide));
  Rows<float> put_float(new_floats);
  put_float(__int_as_float(__float_as_int(narrow)));
  put_float(__uint_as_float(__float_as_uint(narrow)));
  Rows<double> put_double(new_doubles);
  put_double(__longlong_as_double(__double_as_longlong(wide)));
  put_double(__hiloint2double(__double2hiint(wide), __double2loint(wide)));
}

__global__ void constants(double *results) {
  Rows<double> put(results);
  put(CUDART_PI);
  put(HIP_PI_F);
  put(CUDART_LN2_F);
  put(HIP_SQRT_TWO);
  put(CUDART_INF_F);
  put(HIP_INF);
  put(CUDART_NAN);
  put(CUDART_NEG_ZERO_F);
  put(CUDART_MIN_DENORM_F);
  put(HIP_MIN_DENORM);
}
