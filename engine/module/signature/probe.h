// Spells a kernel's parameter types in the mangled name of an empty kernel, hipscen_signature<P>. A
// mangled type does not tell an enum from a struct, so each parameter also gets a numeric code,
// which parameters.rs reads. No header is included, since hiprtc and NVRTC have none.

enum hipscen_code {
  hipscen_other = 0,
  hipscen_bool = 1,
  // A number's code is one of these three plus its size in bytes.
  hipscen_signed = 10,
  hipscen_unsigned = 20,
  hipscen_float = 30,
  // A pointer's code is one of these two plus the code of what it points to.
  hipscen_pointer = 100,
  hipscen_const_pointer = 200,
  // A class passed by value is this + 16 * its size + log2 of its alignment.
  hipscen_sized = 1000,
};

template <int Code> struct hipscen_coded {
  enum { code = Code };
};

template <class Type, bool IsEnum = __is_enum(Type)>
struct hipscen_scalar : hipscen_coded<hipscen_other> {};
template <class Type>
struct hipscen_scalar<Type, true> : hipscen_scalar<__underlying_type(Type)> {};
template <class Type> struct hipscen_scalar<volatile Type, false> : hipscen_scalar<Type> {};
template <> struct hipscen_scalar<bool> : hipscen_coded<hipscen_bool> {};
template <> struct hipscen_scalar<float> : hipscen_coded<hipscen_float + 4> {};
template <> struct hipscen_scalar<double> : hipscen_coded<hipscen_float + 8> {};

#define HIPSCEN_INTEGER(Type)                                                                      \
  template <>                                                                                      \
  struct hipscen_scalar<Type>                                                                      \
      : hipscen_coded<((Type)(-1) < (Type)1 ? hipscen_signed : hipscen_unsigned) + sizeof(Type)> { \
  }
HIPSCEN_INTEGER(char);
HIPSCEN_INTEGER(signed char);
HIPSCEN_INTEGER(unsigned char);
HIPSCEN_INTEGER(short);
HIPSCEN_INTEGER(unsigned short);
HIPSCEN_INTEGER(int);
HIPSCEN_INTEGER(unsigned);
HIPSCEN_INTEGER(long);
HIPSCEN_INTEGER(unsigned long);
HIPSCEN_INTEGER(long long);
HIPSCEN_INTEGER(unsigned long long);
HIPSCEN_INTEGER(wchar_t);
HIPSCEN_INTEGER(char16_t);
HIPSCEN_INTEGER(char32_t);
#undef HIPSCEN_INTEGER

template <int Number> struct hipscen_log2 : hipscen_coded<1 + hipscen_log2<Number / 2>::code> {};
template <> struct hipscen_log2<1> : hipscen_coded<0> {};

template <class Type, int Code = hipscen_scalar<Type>::code>
struct hipscen_value : hipscen_coded<Code> {};
template <class Type>
struct hipscen_value<Type, hipscen_other>
    : hipscen_coded<hipscen_sized + 16 * int(sizeof(Type)) +
                    int(hipscen_log2<__alignof__(Type)>::code)> {};

template <class Type> struct hipscen_parameter : hipscen_value<Type> {};
template <class Type> struct hipscen_parameter<Type &> : hipscen_coded<hipscen_other> {};
template <class Type>
struct hipscen_parameter<Type *>
    : hipscen_coded<hipscen_pointer + int(hipscen_scalar<Type>::code)> {};
template <class Type>
struct hipscen_parameter<const Type *>
    : hipscen_coded<hipscen_const_pointer + int(hipscen_scalar<Type>::code)> {};

template <int Index, int... Codes> struct hipscen_codes {};
template <class Codes, class... Types> struct hipscen_probe {};

// Defined only for functions that return void, so naming anything else as a kernel is an error on
// the line that names it.
template <int Index, class Address> struct hipscen_describe;
template <int Index, class... Types> struct hipscen_describe<Index, void (*)(Types...)> {
  using hipscen_type =
      hipscen_probe<hipscen_codes<Index, hipscen_parameter<Types>::code...>, Types...>;
};
#ifdef __cpp_noexcept_function_type
template <int Index, class... Types>
struct hipscen_describe<Index, void (*)(Types...) noexcept>
    : hipscen_describe<Index, void (*)(Types...)> {};
#endif

// A variable's three codes: a pointer to its element, its size's low 20 bits, and the other bits.
template <class Type> struct hipscen_innermost {
  using hipscen_pointer_type = Type *;
};
template <class Type, decltype(sizeof 0) Count>
struct hipscen_innermost<Type[Count]> : hipscen_innermost<Type> {};

template <int Index, class Address> struct hipscen_describe_variable;
template <int Index, class Type> struct hipscen_describe_variable<Index, Type *> {
  using hipscen_element = typename hipscen_innermost<Type>::hipscen_pointer_type;
  using hipscen_type =
      hipscen_probe<hipscen_codes<Index, hipscen_parameter<hipscen_element>::code,
                                  int(sizeof(Type) & 0xfffff), int(sizeof(Type) >> 20)>,
                    hipscen_element>;
};

#if defined(__CUDACC_RTC__) || defined(__NVCC__)
#define HIPSCEN_KEPT
#else
#define HIPSCEN_KEPT __attribute__((used, visibility("default")))
#endif

template <class Probe>
#if !defined(__CUDACC_RTC__) && !defined(__NVCC__)
__attribute__((used))
#endif
__global__ void hipscen_signature() {
}
