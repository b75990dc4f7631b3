// Stands in for <type_traits>. source/stand_ins.rs reads the list of names below.
// In std: integral_constant bool_constant true_type false_type enable_if enable_if_t conditional
// In std: conditional_t void_t declval decay decay_t common_type common_type_t underlying_type
// In std: underlying_type_t remove_const remove_const_t remove_volatile remove_volatile_t remove_cv
// In std: remove_cv_t remove_reference remove_reference_t remove_pointer remove_pointer_t
// In std: make_signed make_signed_t make_unsigned make_unsigned_t is_same is_same_v is_integral
// In std: is_integral_v is_floating_point is_floating_point_v is_arithmetic is_arithmetic_v
// In std: is_signed is_signed_v is_unsigned is_unsigned_v is_void is_void_v is_pointer is_pointer_v
// In std: is_const is_const_v is_reference is_reference_v is_enum is_enum_v is_class is_class_v
// In std: is_empty is_empty_v is_base_of is_base_of_v is_convertible is_convertible_v is_scalar
// In std: is_scalar_v is_trivially_copyable is_trivially_copyable_v alignment_of nullptr_t

namespace std {

using nullptr_t = decltype(nullptr);
template <class _T> __device__ _T &&declval() noexcept;
template <class...> using void_t = void;

#define HIPSCEN_REMOVE(name, pattern)                                                              \
  template <class _T> struct name {                                                                \
    using type = _T;                                                                               \
  };                                                                                               \
  template <class _T> struct name<pattern> {                                                       \
    using type = _T;                                                                               \
  };                                                                                               \
  template <class _T> using name##_t = typename name<_T>::type
HIPSCEN_REMOVE(remove_const, const _T);
HIPSCEN_REMOVE(remove_volatile, volatile _T);
HIPSCEN_REMOVE(remove_reference, _T &);
HIPSCEN_REMOVE(remove_pointer, _T *);
#undef HIPSCEN_REMOVE
template <class _T> struct remove_reference<_T &&> : remove_reference<_T> {};
template <class _T> struct remove_pointer<_T *const> : remove_pointer<_T *> {};
template <class _T> struct remove_cv : remove_const<remove_volatile_t<_T>> {};
template <class _T> using remove_cv_t = typename remove_cv<_T>::type;

// Before version 7, hiprtc itself defines the traits in this branch.
#if !defined(__clang__) || HIP_VERSION_MAJOR >= 7
template <class _T, _T _Value> struct integral_constant {
  using value_type = _T;
  using type = integral_constant;
  static constexpr _T value = _Value;
  constexpr operator _T() const { return _Value; }
  constexpr _T operator()() const { return _Value; }
};
template <bool _Value> using bool_constant = integral_constant<bool, _Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <bool, class = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> {
  using type = _T;
};

template <class, class> struct is_same : false_type {};
template <class _T> struct is_same<_T, _T> : true_type {};

template <class _T, class... _List> struct _IsAmong : false_type {};
template <class _T, class _First, class... _Rest>
struct _IsAmong<_T, _First, _Rest...>
    : bool_constant<is_same<_T, _First>::value || _IsAmong<_T, _Rest...>::value> {};

template <class _T>
struct is_integral : _IsAmong<remove_cv_t<_T>, bool, char, signed char, unsigned char, wchar_t,
                              char16_t, char32_t, short, unsigned short, int, unsigned, long,
                              unsigned long, long long, unsigned long long> {};
template <class _T>
struct is_floating_point : _IsAmong<remove_cv_t<_T>, float, double, long double> {};
template <class _T>
struct is_arithmetic : bool_constant<is_integral<_T>::value || is_floating_point<_T>::value> {};
template <class _T, bool = is_arithmetic<_T>::value> struct is_signed : false_type {};
template <class _T> struct is_signed<_T, true> : bool_constant<(_T(-1) < _T(1))> {};

template <class _To> __device__ true_type _Converts(_To, int);
template <class _To> __device__ false_type _Converts(...);
template <class _From, class _To>
struct is_convertible : decltype(_Converts<_To>(declval<_From>(), 0)) {};
#define HIPSCEN_LACKS_IS_SCALAR
#else
// hiprtc's own traits do not see through const and volatile.
#define HIPSCEN_QUALIFIED(name)                                                                    \
  template <class _T> struct name<const _T> : name<_T> {};                                         \
  template <class _T> struct name<volatile _T> : name<_T> {};                                      \
  template <class _T> struct name<const volatile _T> : name<_T> {}
HIPSCEN_QUALIFIED(is_integral);
HIPSCEN_QUALIFIED(is_floating_point);
HIPSCEN_QUALIFIED(is_arithmetic);
#undef HIPSCEN_QUALIFIED
#endif

template <bool _Holds, class _T = void> using enable_if_t = typename enable_if<_Holds, _T>::type;

template <bool, class _Then, class> struct conditional {
  using type = _Then;
};
template <class _Then, class _Else> struct conditional<false, _Then, _Else> {
  using type = _Else;
};
template <bool _Holds, class _Then, class _Else>
using conditional_t = typename conditional<_Holds, _Then, _Else>::type;

template <class _T> struct decay : remove_cv<_T> {};
template <class _T> struct decay<_T &> : decay<_T> {};
template <class _T> struct decay<_T &&> : decay<_T> {};
template <class _T> struct decay<_T[]> : remove_cv<_T *> {};
template <class _T, size_t _Count> struct decay<_T[_Count]> : remove_cv<_T *> {};
template <class _T, class... _Rest> struct decay<_T(_Rest...)> : remove_cv<_T (*)(_Rest...)> {};
template <class _T> using decay_t = typename decay<_T>::type;

template <class _T, class... _Rest> struct common_type : decay<_T> {};
template <class _T, class _U, class... _Rest>
struct common_type<_T, _U, _Rest...>
    : common_type<decltype(true ? declval<decay_t<_T>>() : declval<decay_t<_U>>()), _Rest...> {};
template <class... _T> using common_type_t = typename common_type<_T...>::type;

template <class _T> struct underlying_type : remove_cv<__underlying_type(_T)> {};
template <class _T> using underlying_type_t = typename underlying_type<_T>::type;

template <class _T> struct make_signed;
template <class _T> struct make_unsigned;
#define HIPSCEN_SIGNS(from, base)                                                                  \
  template <> struct make_signed<from> : remove_cv<signed base> {};                                \
  template <> struct make_unsigned<from> : remove_cv<unsigned base> {}
#define HIPSCEN_BOTH_SIGNS(base)                                                                   \
  HIPSCEN_SIGNS(signed base, base);                                                                \
  HIPSCEN_SIGNS(unsigned base, base)
HIPSCEN_SIGNS(char, char);
HIPSCEN_BOTH_SIGNS(char);
HIPSCEN_BOTH_SIGNS(short);
HIPSCEN_BOTH_SIGNS(int);
HIPSCEN_BOTH_SIGNS(long);
HIPSCEN_BOTH_SIGNS(long long);
#undef HIPSCEN_BOTH_SIGNS
#undef HIPSCEN_SIGNS
template <class _T> using make_signed_t = typename make_signed<_T>::type;
template <class _T> using make_unsigned_t = typename make_unsigned<_T>::type;

template <class _T> struct is_void : is_same<remove_cv_t<_T>, void> {};
template <class _T> struct is_const : bool_constant<!is_same<_T, remove_const_t<_T>>::value> {};
template <class _T>
struct is_reference : bool_constant<!is_same<_T, remove_reference_t<_T>>::value> {};
template <class _T>
struct is_pointer
    : bool_constant<!is_same<remove_cv_t<_T>, remove_pointer_t<remove_cv_t<_T>>>::value> {};
template <class _T>
struct is_unsigned : bool_constant<is_arithmetic<_T>::value && !is_signed<_T>::value> {};
template <class _T> struct is_enum : bool_constant<__is_enum(_T)> {};
template <class _T> struct is_class : bool_constant<__is_class(_T)> {};
template <class _T> struct is_empty : bool_constant<__is_empty(_T)> {};
template <class _T> struct is_trivially_copyable : bool_constant<__is_trivially_copyable(_T)> {};
template <class _Base, class _T> struct is_base_of : bool_constant<__is_base_of(_Base, _T)> {};
template <class _T> struct alignment_of : integral_constant<size_t, alignof(_T)> {};

#ifdef HIPSCEN_LACKS_IS_SCALAR
template <class _T>
struct is_scalar
    : bool_constant<is_arithmetic<_T>::value || is_enum<_T>::value || is_pointer<_T>::value ||
                    is_same<remove_cv_t<_T>, nullptr_t>::value> {};
#undef HIPSCEN_LACKS_IS_SCALAR
#endif

#if __cplusplus >= 201402L
#define HIPSCEN_VALUE(name) template <class _T> constexpr bool name##_v = name<_T>::value
#define HIPSCEN_VALUE_OF_TWO(name)                                                                 \
  template <class _T, class _U> constexpr bool name##_v = name<_T, _U>::value
HIPSCEN_VALUE(is_arithmetic);
HIPSCEN_VALUE(is_class);
HIPSCEN_VALUE(is_const);
HIPSCEN_VALUE(is_empty);
HIPSCEN_VALUE(is_enum);
HIPSCEN_VALUE(is_floating_point);
HIPSCEN_VALUE(is_integral);
HIPSCEN_VALUE(is_pointer);
HIPSCEN_VALUE(is_reference);
HIPSCEN_VALUE(is_scalar);
HIPSCEN_VALUE(is_signed);
HIPSCEN_VALUE(is_trivially_copyable);
HIPSCEN_VALUE(is_unsigned);
HIPSCEN_VALUE(is_void);
HIPSCEN_VALUE_OF_TWO(is_base_of);
HIPSCEN_VALUE_OF_TWO(is_convertible);
HIPSCEN_VALUE_OF_TWO(is_same);
#undef HIPSCEN_VALUE_OF_TWO
#undef HIPSCEN_VALUE
#endif

} // namespace std
