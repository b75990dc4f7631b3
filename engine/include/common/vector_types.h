// `float4` and the other vectors, where no vendor's headers exist. `uint3` is in language.h.
//
// CUDA's vectors are aggregates and HIP's have constructors, so HIPSCEN_CUDA_VECTORS picks a style.
#ifndef HIPSCEN_OWN_VECTORS

#ifdef HIPSCEN_CUDA_VECTORS
#define HIPSCEN_CHAR signed char
#define HIPSCEN_CONSTRUCTORS(...)
#define HIPSCEN_EACH(...)
#else
#define HIPSCEN_CHAR char
#define HIPSCEN_CONSTRUCTORS(Vector, Element, ...)                                                 \
  using value_type = Element;                                                                      \
  Vector() = default;                                                                              \
  template <class Scalar, class = decltype(static_cast<Element>(Scalar()))>                        \
  __host__ __device__ constexpr explicit Vector(Scalar all) : __VA_ARGS__ {}
#define HIPSCEN_EACH(...) __VA_ARGS__
#endif

#define HIPSCEN_VECTOR_1(Vector, Element)                                                          \
  struct Vector {                                                                                  \
    Element x;                                                                                     \
    HIPSCEN_CONSTRUCTORS(Vector, Element, x(all))                                                  \
  };                                                                                               \
  template <class = void> __host__ __device__ constexpr Vector make_##Vector(Element x) {          \
    return Vector{x};                                                                              \
  }

#define HIPSCEN_VECTOR_2(Vector, Element)                                                          \
  struct alignas(2 * sizeof(Element)) Vector {                                                     \
    Element x, y;                                                                                  \
    HIPSCEN_CONSTRUCTORS(Vector, Element, x(all), y(all))                                          \
    HIPSCEN_EACH(template <class OfX, class OfY>                                                   \
                 __host__ __device__ constexpr Vector(OfX x, OfY y) : x(x),                        \
                 y(y){})                                                                           \
  };                                                                                               \
  template <class = void>                                                                          \
  __host__ __device__ constexpr Vector make_##Vector(Element x, Element y) {                       \
    return {x, y};                                                                                 \
  }

#define HIPSCEN_MAKE_3(Vector, Element)                                                            \
  template <class = void>                                                                          \
  __host__ __device__ constexpr Vector make_##Vector(Element x, Element y, Element z) {            \
    return {x, y, z};                                                                              \
  }

#define HIPSCEN_VECTOR_3(Vector, Element)                                                          \
  struct Vector {                                                                                  \
    Element x, y, z;                                                                               \
    HIPSCEN_CONSTRUCTORS(Vector, Element, x(all), y(all), z(all))                                  \
    HIPSCEN_EACH(template <class OfX, class OfY, class OfZ>                                        \
                 __host__ __device__ constexpr Vector(OfX x, OfY y, OfZ z) : x(x),                 \
                 y(y), z(z){})                                                                     \
  };                                                                                               \
  HIPSCEN_MAKE_3(Vector, Element)

#define HIPSCEN_VECTOR_4(Vector, Element)                                                          \
  struct alignas(sizeof(Element) < 4 ? 4 * sizeof(Element) : 16) Vector {                          \
    Element x, y, z, w;                                                                            \
    HIPSCEN_CONSTRUCTORS(Vector, Element, x(all), y(all), z(all), w(all))                          \
    HIPSCEN_EACH(template <class OfX, class OfY, class OfZ, class OfW>                             \
                 __host__ __device__ constexpr Vector(OfX x, OfY y, OfZ z, OfW w) : x(x),          \
                 y(y), z(z), w(w){})                                                               \
  };                                                                                               \
  template <class = void>                                                                          \
  __host__ __device__ constexpr Vector make_##Vector(Element x, Element y, Element z, Element w) { \
    return {x, y, z, w};                                                                           \
  }

#define HIPSCEN_VECTORS(name, Element)                                                             \
  HIPSCEN_VECTOR_1(name##1, Element)                                                               \
  HIPSCEN_VECTOR_2(name##2, Element)                                                               \
  HIPSCEN_VECTOR_3(name##3, Element)                                                               \
  HIPSCEN_VECTOR_4(name##4, Element)

HIPSCEN_VECTORS(char, HIPSCEN_CHAR)
HIPSCEN_VECTORS(uchar, unsigned char)
HIPSCEN_VECTORS(short, short)
HIPSCEN_VECTORS(ushort, unsigned short)
HIPSCEN_VECTORS(int, int)
HIPSCEN_VECTOR_1(uint1, unsigned)
HIPSCEN_VECTOR_2(uint2, unsigned)
HIPSCEN_MAKE_3(uint3, unsigned)
HIPSCEN_VECTOR_4(uint4, unsigned)
HIPSCEN_VECTORS(long, long)
HIPSCEN_VECTORS(ulong, unsigned long)
HIPSCEN_VECTORS(longlong, long long)
HIPSCEN_VECTORS(ulonglong, unsigned long long)
HIPSCEN_VECTORS(float, float)
HIPSCEN_VECTORS(double, double)

#undef HIPSCEN_VECTORS
#undef HIPSCEN_VECTOR_4
#undef HIPSCEN_VECTOR_3
#undef HIPSCEN_MAKE_3
#undef HIPSCEN_VECTOR_2
#undef HIPSCEN_VECTOR_1
#undef HIPSCEN_EACH
#undef HIPSCEN_CONSTRUCTORS
#undef HIPSCEN_CHAR

#endif
