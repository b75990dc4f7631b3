// HIP's operators on vectors, element by element. A scalar stands for a vector that is full of it.
//
// One operand of each binary operator passes through a constructor. That ranks below any standard
// conversion, so an operator of the user's wins, even a template, and even for `vector * 2`.
#ifndef HIPSCEN_OWN_VECTORS

namespace hipscen {

template <class Vector, int Size> struct Elements;

#define HIPSCEN_ELEMENTS(size, EACH, equal)                                                        \
  template <class Type> struct Elements<Type, size> {                                              \
    using Vector = Type;                                                                           \
    using Element = decltype(Type::x);                                                             \
    __host__ __device__ static constexpr Vector full_of(Element scalar) {                          \
      return Vector{EACH(HIPSCEN_SCALAR)};                                                         \
    }                                                                                              \
    template <class Operation> __host__ __device__ static constexpr Vector zip(Type a, Type b) {   \
      return Vector{EACH(HIPSCEN_ZIPPED)};                                                         \
    }                                                                                              \
    __host__ __device__ static constexpr bool are_equal(Type a, Type b) { return equal; }          \
  };
#define HIPSCEN_SCALAR(member) scalar
#define HIPSCEN_ZIPPED(member) Operation::of(a.member, b.member)
#define HIPSCEN_X(item) item(x)
#define HIPSCEN_XY(item) item(x), item(y)
#define HIPSCEN_XYZ(item) item(x), item(y), item(z)
#define HIPSCEN_XYZW(item) item(x), item(y), item(z), item(w)

HIPSCEN_ELEMENTS(1, HIPSCEN_X, a.x == b.x)
HIPSCEN_ELEMENTS(2, HIPSCEN_XY, a.x == b.x && a.y == b.y)
HIPSCEN_ELEMENTS(3, HIPSCEN_XYZ, a.x == b.x && a.y == b.y && a.z == b.z)
HIPSCEN_ELEMENTS(4, HIPSCEN_XYZW, a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w)

// Empty for any other type, which takes the operators out of the running.
template <class Type> struct VectorTraits {};
template <class Type> using ElementsOf = typename VectorTraits<Type>::Type;
template <class Type> using IfVector = typename ElementsOf<Type>::Vector;

#define HIPSCEN_VECTOR(name, size)                                                                 \
  template <> struct VectorTraits<name##size> {                                                    \
    using Type = Elements<name##size, size>;                                                       \
  };
#define HIPSCEN_VECTORS(name)                                                                      \
  HIPSCEN_VECTOR(name, 1) HIPSCEN_VECTOR(name, 2) HIPSCEN_VECTOR(name, 3) HIPSCEN_VECTOR(name, 4)

// CUDA 13 deprecates `double4` and its like.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif
HIPSCEN_VECTORS(char)
HIPSCEN_VECTORS(uchar)
HIPSCEN_VECTORS(short)
HIPSCEN_VECTORS(ushort)
HIPSCEN_VECTORS(int)
HIPSCEN_VECTORS(uint)
HIPSCEN_VECTORS(long)
HIPSCEN_VECTORS(ulong)
HIPSCEN_VECTORS(longlong)
HIPSCEN_VECTORS(ulonglong)
HIPSCEN_VECTORS(float)
HIPSCEN_VECTORS(double)
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif

template <class Of> struct ScalarOperand {
  typename Of::Vector vector;
  __host__ __device__ constexpr ScalarOperand(typename Of::Element scalar)
      : vector(Of::full_of(scalar)) {}
};

template <class Of> struct AnyOperand {
  typename Of::Vector vector;
  __host__ __device__ constexpr AnyOperand(typename Of::Vector whole) : vector(whole) {}
  __host__ __device__ constexpr AnyOperand(typename Of::Element scalar)
      : vector(Of::full_of(scalar)) {}
};

template <class Vector> using LeftOperand = ScalarOperand<ElementsOf<Vector>>;
template <class Vector> using RightOperand = AnyOperand<ElementsOf<Vector>>;

} // namespace hipscen

#define HIPSCEN_OPERATION(Name, result)                                                            \
  namespace hipscen {                                                                              \
  struct Vector##Name {                                                                            \
    template <class Element>                                                                       \
    __host__ __device__ static constexpr Element of(Element a, Element b) {                        \
      return (void)b, Element(result);                                                             \
    }                                                                                              \
  };                                                                                               \
  }
#define HIPSCEN_ZIP(Name, a, b)                                                                    \
  hipscen::ElementsOf<Vector>::template zip<hipscen::Vector##Name>(a, b)

#define HIPSCEN_BINARY(Name, symbol)                                                               \
  HIPSCEN_OPERATION(Name, a symbol b)                                                              \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr Vector operator symbol(Vector a,                                   \
                                                       hipscen::RightOperand<Vector> b) {          \
    return HIPSCEN_ZIP(Name, a, b.vector);                                                         \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr Vector operator symbol(hipscen::LeftOperand<Vector> a, Vector b) { \
    return HIPSCEN_ZIP(Name, a.vector, b);                                                         \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ Vector &operator symbol##=(Vector &a, hipscen::RightOperand<Vector> b) {     \
    return a = HIPSCEN_ZIP(Name, a, b.vector);                                                     \
  }

#define HIPSCEN_UNARY(Name, symbol)                                                                \
  HIPSCEN_OPERATION(Name, symbol a)                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr hipscen::IfVector<Vector> operator symbol(const Vector &a) {       \
    return HIPSCEN_ZIP(Name, a, a);                                                                \
  }

#define HIPSCEN_STEP(Name, symbol)                                                                 \
  template <class Vector>                                                                          \
  __host__ __device__ hipscen::IfVector<Vector> &operator symbol(Vector &a) {                      \
    return a = HIPSCEN_ZIP(Name, a, hipscen::ElementsOf<Vector>::full_of(1));                      \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ hipscen::IfVector<Vector> operator symbol(Vector &a, int) {                  \
    const Vector old = a;                                                                          \
    a = HIPSCEN_ZIP(Name, a, hipscen::ElementsOf<Vector>::full_of(1));                             \
    return old;                                                                                    \
  }

#define HIPSCEN_EQUALITY(symbol)                                                                   \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr bool operator symbol(Vector a, hipscen::RightOperand<Vector> b) {  \
    return hipscen::ElementsOf<Vector>::are_equal(a, b.vector) symbol true;                        \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr bool operator symbol(hipscen::LeftOperand<Vector> a, Vector b) {   \
    return hipscen::ElementsOf<Vector>::are_equal(a.vector, b) symbol true;                        \
  }

HIPSCEN_BINARY(Sum, +)
HIPSCEN_BINARY(Difference, -)
HIPSCEN_BINARY(Product, *)
HIPSCEN_BINARY(Quotient, /)
HIPSCEN_BINARY(Remainder, %)
HIPSCEN_BINARY(And, &)
HIPSCEN_BINARY(Or, |)
HIPSCEN_BINARY(Xor, ^)
HIPSCEN_BINARY(LeftShift, <<)
HIPSCEN_BINARY(RightShift, >>)
HIPSCEN_UNARY(Negation, -)
HIPSCEN_UNARY(Complement, ~)
HIPSCEN_STEP(Sum, ++)
HIPSCEN_STEP(Difference, --)
HIPSCEN_EQUALITY(==)
HIPSCEN_EQUALITY(!=)

#undef HIPSCEN_EQUALITY
#undef HIPSCEN_STEP
#undef HIPSCEN_UNARY
#undef HIPSCEN_BINARY
#undef HIPSCEN_ZIP
#undef HIPSCEN_OPERATION
#undef HIPSCEN_VECTORS
#undef HIPSCEN_VECTOR
#undef HIPSCEN_XYZW
#undef HIPSCEN_XYZ
#undef HIPSCEN_XY
#undef HIPSCEN_X
#undef HIPSCEN_ZIPPED
#undef HIPSCEN_SCALAR
#undef HIPSCEN_ELEMENTS

#endif
