// <cuComplex.h>, for a compiler without the CUDA toolkit.
#pragma once

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

#define HIPSCEN_FUNCTION template <class = void> __host__ __device__ inline

// Division and the absolute value scale their operands first, so that no square overflows.
#define HIPSCEN_COMPLEX(Complex, Real, f)                                                          \
  HIPSCEN_FUNCTION Complex make_##Complex(Real real, Real imaginary) { return {real, imaginary}; } \
  HIPSCEN_FUNCTION Real cuCreal##f(Complex a) { return a.x; }                                      \
  HIPSCEN_FUNCTION Real cuCimag##f(Complex a) { return a.y; }                                      \
  HIPSCEN_FUNCTION Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                            \
  HIPSCEN_FUNCTION Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }      \
  HIPSCEN_FUNCTION Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }      \
  HIPSCEN_FUNCTION Complex cuCmul##f(Complex a, Complex b) {                                       \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                         \
  }                                                                                                \
  HIPSCEN_FUNCTION Complex cuCfma##f(Complex a, Complex b, Complex c) {                            \
    return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x};                             \
  }                                                                                                \
  HIPSCEN_FUNCTION Complex cuCdiv##f(Complex a, Complex b) {                                       \
    const Real scale = fabs##f(b.x) + fabs##f(b.y);                                                \
    const Complex top = {a.x / scale, a.y / scale}, bottom = {b.x / scale, b.y / scale};           \
    const Complex product = cuCmul##f(top, cuConj##f(bottom));                                     \
    const Real square = bottom.x * bottom.x + bottom.y * bottom.y;                                 \
    return {product.x / square, product.y / square};                                               \
  }                                                                                                \
  HIPSCEN_FUNCTION Real cuCabs##f(Complex a) {                                                     \
    const Real x = fabs##f(a.x), y = fabs##f(a.y), most = x > y ? x : y;                           \
    const Real ratio = (x > y ? y : x) / most;                                                     \
    return ratio > 0 ? most * sqrt##f(1 + ratio * ratio) : x + y;                                  \
  }

HIPSCEN_COMPLEX(cuFloatComplex, float, f)
HIPSCEN_COMPLEX(cuDoubleComplex, double, )

HIPSCEN_FUNCTION cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
HIPSCEN_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
HIPSCEN_FUNCTION cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return {float(a.x), float(a.y)};
}

#undef HIPSCEN_COMPLEX
#undef HIPSCEN_FUNCTION
