#include <hip/hip_runtime.h>
#include <hip/hip_vector_types.h>
#include <vector_types.h>

// CUDA 13 deprecates `double4` and its like.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 1215, 1444
#endif

// Writes the size, the alignment, whether elements are signed and fractional, and their digits.
template <class Vector> __device__ void describe(long long *&out, Vector vector) {
  using Element = decltype(vector.x);
  const Vector doubled = vector + vector;
  long long digits = 0;
  for (unsigned k = 0; k < sizeof vector / sizeof(Element); ++k)
    digits = 10 * digits + int(reinterpret_cast<const Element *>(&doubled)[k]);
  *out++ = sizeof vector;
  *out++ = alignof(Vector) < 16 ? alignof(Vector) : 16; // HIP asks for 32 where CUDA asks for 16.
  *out++ = Element(-1) < Element(1);
  *out++ = Element(0.5) != 0;
  *out++ = digits;
}

#define DESCRIBE(name)                                                                             \
  describe<name##1>(out, make_##name##1(1));                                                       \
  describe<name##2>(out, make_##name##2(1, 2));                                                    \
  describe<name##3>(out, make_##name##3(1, 2, 3));                                                 \
  describe<name##4>(out, make_##name##4(1, 2, 3, 4))

__global__ void layouts(long long *out) {
  DESCRIBE(char);
  DESCRIBE(uchar);
  DESCRIBE(short);
  DESCRIBE(ushort);
  DESCRIBE(int);
  DESCRIBE(uint);
  DESCRIBE(long);
  DESCRIBE(ulong);
  DESCRIBE(longlong);
  DESCRIBE(ulonglong);
  DESCRIBE(float);
  DESCRIBE(double);
}

// Five results: of two vectors, with a scalar on the right, and again as assignments, then with a
// scalar on the left.
#define FORMS(symbol, assign)                                                                      \
  *out++ = a symbol b, *out++ = a symbol b.x;                                                      \
  *out = a, *out++ assign b, *out = a, *out++ assign SCALAR(b);                                    \
  *out++ = SCALAR(a) symbol b

// On AMD, the operators that only integers have do not all take a scalar.
#ifdef __AMDGCN__
#define SCALAR(vector) decltype(vector)(vector.x)
#else
#define SCALAR(vector) vector.x
#endif

template <class Vector> __device__ Vector *arithmetic(Vector *out, Vector a, Vector b) {
  FORMS(+, +=), FORMS(-, -=), FORMS(*, *=), FORMS(/, /=);
  Vector stepped = a;
  *out++ = -a, *out++ = ++stepped, *out++ = stepped++, *out++ = --stepped, *out++ = stepped--;
  return out;
}

__global__ void operators(const int4 *integers, const float3 *reals, int4 *of_integers,
                          float3 *of_reals, uchar2 *wrapped, bool *equalities) {
  arithmetic(of_reals, reals[0], reals[1]);
  const int4 a = __ldg(integers), b = integers[1];
  int4 *out = arithmetic(of_integers, a, b);
  FORMS(%, %=), FORMS(&, &=), FORMS(|, |=), FORMS(^, ^=), FORMS(<<, <<=), FORMS(>>, >>=);
  *out = ~a;
  *wrapped = make_uchar2(200, 3) * 2 - make_uchar2(0, 7);

  const int4 sevens = {7, 7, 7, 7};
  const bool facts[] = {a == a,
                        !(a != a),
                        sevens == 7 && 7 == sevens,
                        sevens != 8 && 8 != sevens,
                        make_int4(0, 7, 7, 7) != sevens && make_int4(7, 0, 7, 7) != sevens,
                        make_int4(7, 7, 0, 7) != sevens && make_int4(7, 7, 7, 0) != sevens,
                        make_short3(1, 2, 3) != make_short3(1, 2, 4),
                        make_double2(0.0, 1) == make_double2(-0.0, 1),
                        make_double2(0.0, 1) != make_double2(0.0, 2),
                        make_float1(reals[1].z * 0) != make_float1(reals[1].z * 0)};
  for (bool fact : facts)
    *equalities++ = fact;
}

__global__ void places(uint3 *out) {
#ifdef __AMDGCN__ // Nothing converts to or from HIP's own `uint3`.
  const auto from = [](const auto &index) { return make_uint3(index.x, index.y, index.z); };
  const uint3 place = from(blockIdx) * from(blockDim) + from(threadIdx);
#else
  const uint3 thread = threadIdx, block = blockIdx, size = blockDim;
  const dim3 place = block * size + thread;
#endif
  out[(place.z * 2 + place.y) * 4 + place.x] = place;
}
