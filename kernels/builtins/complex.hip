#include <cuComplex.h>
#include <hip/hip_complex.h>

// Eight complex results for each triple, by the functions with this prefix and suffix.
#define RESULTS(out, vendor, f, make)                                                              \
  *out++ = vendor##Cadd##f(a, b), *out++ = vendor##Csub##f(a, b);                                  \
  *out++ = vendor##Cmul##f(a, b), *out++ = vendor##Cdiv##f(a, b);                                  \
  *out++ = vendor##Cfma##f(a, b, c), *out++ = vendor##Conj##f(a);                                  \
  *out++ = make(vendor##Cimag##f(a), vendor##Creal##f(a));                                         \
  *out++ = make(vendor##Cabs##f(a), hipCsqabs##f(a))

__global__ void single_precision(const cuDoubleComplex *in, hipFloatComplex *out) {
  const hipComplex a = hipComplexDoubleToFloat(in[0]);
  const cuComplex b = cuComplexDoubleToFloat(in[1]);
  const cuFloatComplex c = make_cuComplex(float(in[2].x), make_hipComplex(0, float(in[2].y)).y);
  RESULTS(out, cu, f, make_cuFloatComplex);
  RESULTS(out, hip, f, make_hipFloatComplex);
}

__global__ void double_precision(const cuFloatComplex *in, hipDoubleComplex *out) {
  const hipDoubleComplex a = hipComplexFloatToDouble(in[0]);
  const cuDoubleComplex b = cuComplexFloatToDouble(in[1]), c = cuComplexFloatToDouble(in[2]);
  RESULTS(out, cu, , make_cuDoubleComplex);
  RESULTS(out, hip, , make_hipDoubleComplex);
}

// Neither a quotient nor an absolute value may overflow or vanish on the way.
__global__ void extremes(const cuFloatComplex *in, float *lengths, cuFloatComplex *quotients) {
  lengths[threadIdx.x] = cuCabsf(in[threadIdx.x]);
  quotients[threadIdx.x] = cuCdivf(cuConjf(in[threadIdx.x]), in[threadIdx.x]);
}
