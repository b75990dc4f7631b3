// Stands in for <functional>. source/stand_ins.rs reads the list of names below.
// In std: plus minus multiplies divides bit_and bit_or bit_xor logical_and logical_or equal_to
// In std: not_equal_to less greater less_equal greater_equal

namespace std {

#define HIPSCEN_FUNCTOR(name, Result, sign)                                                        \
  template <class _T = void> struct name {                                                         \
    constexpr Result operator()(const _T &__left, const _T &__right) const {                       \
      return __left sign __right;                                                                  \
    }                                                                                              \
  };                                                                                               \
  template <> struct name<void> {                                                                  \
    template <class _T, class _U>                                                                  \
    constexpr auto operator()(const _T &__left, const _U &__right) const                           \
        -> decltype(__left sign __right) {                                                         \
      return __left sign __right;                                                                  \
    }                                                                                              \
  }
HIPSCEN_FUNCTOR(plus, _T, +);
HIPSCEN_FUNCTOR(minus, _T, -);
HIPSCEN_FUNCTOR(multiplies, _T, *);
HIPSCEN_FUNCTOR(divides, _T, /);
HIPSCEN_FUNCTOR(bit_and, _T, &);
HIPSCEN_FUNCTOR(bit_or, _T, |);
HIPSCEN_FUNCTOR(bit_xor, _T, ^);
HIPSCEN_FUNCTOR(logical_and, bool, &&);
HIPSCEN_FUNCTOR(logical_or, bool, ||);
HIPSCEN_FUNCTOR(equal_to, bool, ==);
HIPSCEN_FUNCTOR(not_equal_to, bool, !=);
HIPSCEN_FUNCTOR(less, bool, <);
HIPSCEN_FUNCTOR(greater, bool, >);
HIPSCEN_FUNCTOR(less_equal, bool, <=);
HIPSCEN_FUNCTOR(greater_equal, bool, >=);
#undef HIPSCEN_FUNCTOR

} // namespace std
