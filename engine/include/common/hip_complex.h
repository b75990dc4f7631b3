// Replaces <hip/hip_complex.h>: HIP's complex numbers, as wrappers of those in <cuComplex.h>.
#pragma once

#include <cuComplex.h>

using hipFloatComplex = cuFloatComplex;
using hipDoubleComplex = cuDoubleComplex;
using hipComplex = cuComplex;

#define HIPSCEN_FUNCTION template <class = void> __host__ __device__ inline

#define HIPSCEN_UNARY(Result, name, Complex)                                                       \
  HIPSCEN_FUNCTION Result hip##name(Complex a) { return cu##name(a); }
#define HIPSCEN_BINARY(name, Complex)                                                              \
  HIPSCEN_FUNCTION Complex hip##name(Complex a, Complex b) { return cu##name(a, b); }

#define HIPSCEN_COMPLEX(Complex, Real, f)                                                          \
  HIPSCEN_FUNCTION Complex make_##Complex(Real real, Real imaginary) { return {real, imaginary}; } \
  HIPSCEN_UNARY(Real, Creal##f, Complex)                                                           \
  HIPSCEN_UNARY(Real, Cimag##f, Complex)                                                           \
  HIPSCEN_UNARY(Real, Cabs##f, Complex)                                                            \
  HIPSCEN_UNARY(Complex, Conj##f, Complex)                                                         \
  HIPSCEN_BINARY(Cadd##f, Complex)                                                                 \
  HIPSCEN_BINARY(Csub##f, Complex)                                                                 \
  HIPSCEN_BINARY(Cmul##f, Complex)                                                                 \
  HIPSCEN_BINARY(Cdiv##f, Complex)                                                                 \
  HIPSCEN_FUNCTION Complex hipCfma##f(Complex a, Complex b, Complex c) {                           \
    return cuCfma##f(a, b, c);                                                                     \
  }                                                                                                \
  HIPSCEN_FUNCTION Real hipCsqabs##f(Complex a) { return a.x * a.x + a.y * a.y; }

HIPSCEN_COMPLEX(hipFloatComplex, float, f)
HIPSCEN_COMPLEX(hipDoubleComplex, double, )
HIPSCEN_UNARY(hipDoubleComplex, ComplexFloatToDouble, hipFloatComplex)
HIPSCEN_UNARY(hipFloatComplex, ComplexDoubleToFloat, hipDoubleComplex)

HIPSCEN_FUNCTION hipComplex make_hipComplex(float real, float imaginary) {
  return {real, imaginary};
}

#undef HIPSCEN_COMPLEX
#undef HIPSCEN_BINARY
#undef HIPSCEN_UNARY
#undef HIPSCEN_FUNCTION
