// HIP's operators on vectors, element by element. A scalar stands for a vector that is full of it.
//
// Each binary operator takes one operand through a converting constructor. Overload resolution
// ranks that below any standard conversion, so a user's operator always wins, even in `vector * 2`.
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
    template <class Operation>                                                                     \
    __host__ __device__ static constexpr Vector zip(Type lhs, Type rhs) {                          \
      return Vector{EACH(HIPSCEN_ZIPPED)};                                                         \
    }                                                                                              \
    __host__ __device__ static constexpr bool are_equal(Type lhs, Type rhs) { return equal; }      \
  };
#define HIPSCEN_SCALAR(member) scalar
#define HIPSCEN_ZIPPED(member) Operation::of(lhs.member, rhs.member)
#define HIPSCEN_X(item) item(x)
#define HIPSCEN_XY(item) item(x), item(y)
#define HIPSCEN_XYZ(item) item(x), item(y), item(z)
#define HIPSCEN_XYZW(item) item(x), item(y), item(z), item(w)

HIPSCEN_ELEMENTS(1, HIPSCEN_X, lhs.x == rhs.x)
HIPSCEN_ELEMENTS(2, HIPSCEN_XY, lhs.x == rhs.x && lhs.y == rhs.y)
HIPSCEN_ELEMENTS(3, HIPSCEN_XYZ, lhs.x == rhs.x && lhs.y == rhs.y && lhs.z == rhs.z)
HIPSCEN_ELEMENTS(4, HIPSCEN_XYZW,
                 lhs.x == rhs.x && lhs.y == rhs.y && lhs.z == rhs.z && lhs.w == rhs.w)

// Empty unless `Type` is a vector, which takes the operators out of overload resolution for others.
template <class Type> struct VectorTraits {};
template <class Type> using ElementsOf = typename VectorTraits<Type>::Type;
template <class Type> using IfVector = typename ElementsOf<Type>::Vector;

#define HIPSCEN_VECTOR(name, size)                                                                 \
  template <> struct VectorTraits<name##size> {                                                    \
    using Type = Elements<name##size, size>;                                                       \
  };
#define HIPSCEN_VECTORS(name)                                                                      \
  HIPSCEN_VECTOR(name, 1) HIPSCEN_VECTOR(name, 2) HIPSCEN_VECTOR(name, 3) HIPSCEN_VECTOR(name, 4)

// CUDA 13 deprecates `double4` and the other vectors of four 64-bit elements.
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
    __host__ __device__ static constexpr Element of(Element lhs, Element rhs) {                    \
      return (void)rhs, Element(result);                                                           \
    }                                                                                              \
  };                                                                                               \
  }
#define HIPSCEN_ZIP(Name, lhs, rhs)                                                                \
  hipscen::ElementsOf<Vector>::template zip<hipscen::Vector##Name>(lhs, rhs)

#define HIPSCEN_BINARY(Name, symbol, assign)                                                       \
  HIPSCEN_OPERATION(Name, lhs symbol rhs)                                                          \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr Vector operator symbol(Vector lhs,                                 \
                                                       hipscen::RightOperand<Vector> rhs) {        \
    return HIPSCEN_ZIP(Name, lhs, rhs.vector);                                                     \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr Vector operator symbol(hipscen::LeftOperand<Vector> lhs,           \
                                                       Vector rhs) {                               \
    return HIPSCEN_ZIP(Name, lhs.vector, rhs);                                                     \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ Vector &operator assign(Vector &lhs, hipscen::RightOperand<Vector> rhs) {    \
    return lhs = HIPSCEN_ZIP(Name, lhs, rhs.vector);                                               \
  }

#define HIPSCEN_UNARY(Name, symbol)                                                                \
  HIPSCEN_OPERATION(Name, symbol lhs)                                                              \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr hipscen::IfVector<Vector> operator symbol(const Vector &lhs) {     \
    return HIPSCEN_ZIP(Name, lhs, lhs);                                                            \
  }

#define HIPSCEN_STEP(Name, symbol)                                                                 \
  template <class Vector>                                                                          \
  __host__ __device__ hipscen::IfVector<Vector> &operator symbol(Vector &lhs) {                    \
    return lhs = HIPSCEN_ZIP(Name, lhs, hipscen::ElementsOf<Vector>::full_of(1));                  \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ hipscen::IfVector<Vector> operator symbol(Vector &lhs, int) {                \
    const Vector old = lhs;                                                                        \
    lhs = HIPSCEN_ZIP(Name, lhs, hipscen::ElementsOf<Vector>::full_of(1));                         \
    return old;                                                                                    \
  }

#define HIPSCEN_EQUALITY(symbol)                                                                   \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr bool operator symbol(Vector lhs,                                   \
                                                     hipscen::RightOperand<Vector> rhs) {          \
    return hipscen::ElementsOf<Vector>::are_equal(lhs, rhs.vector) symbol true;                    \
  }                                                                                                \
  template <class Vector>                                                                          \
  __host__ __device__ constexpr bool operator symbol(hipscen::LeftOperand<Vector> lhs,             \
                                                     Vector rhs) {                                 \
    return hipscen::ElementsOf<Vector>::are_equal(lhs.vector, rhs) symbol true;                    \
  }

HIPSCEN_BINARY(Sum, +, +=)
HIPSCEN_BINARY(Difference, -, -=)
HIPSCEN_BINARY(Product, *, *=)
HIPSCEN_BINARY(Quotient, /, /=)
HIPSCEN_BINARY(Remainder, %, %=)
HIPSCEN_BINARY(And, &, &=)
HIPSCEN_BINARY(Or, |, |=)
HIPSCEN_BINARY(Xor, ^, ^=)
HIPSCEN_BINARY(LeftShift, <<, <<=)
HIPSCEN_BINARY(RightShift, >>, >>=)
HIPSCEN_UNARY(Negation, -)
HIPSCEN_UNARY(Complement, ~)
HIPSCEN_STEP(Sum, ++)
HIPSCEN_STEP(Difference, --)
HIPSCEN_EQUALITY(==)
HIPSCEN_EQUALITY(!=)

// C++20 also tries `==` with its operands swapped, which would be ambiguous without this overload.
#if __cplusplus > 201703L
template <class Vector, class = hipscen::IfVector<Vector>>
__host__ __device__ constexpr bool operator==(Vector lhs, Vector rhs) {
  return hipscen::ElementsOf<Vector>::are_equal(lhs, rhs);
}
#endif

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
