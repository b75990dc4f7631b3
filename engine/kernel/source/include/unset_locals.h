// What locals with no initialiser are filled by.

namespace hipscen {

// The device fills all thread-local storage along with shared memory, so this holds the same byte.
thread_local unsigned char unset_byte;

template <class _Type> constexpr void fill_unset(_Type &__local) {
  if constexpr (__is_trivially_constructible(_Type))
    if (!__builtin_is_constant_evaluated())
      __builtin_memset((void *)__builtin_addressof(__local), unset_byte, sizeof __local);
}

// An array whose length is zero, or no constant, is no template's argument.
static inline void fill_unset(const volatile void *) {}

template <class _Type> _Type unset() {
  _Type __local;
  ::hipscen::fill_unset(__local);
  return __local;
}

} // namespace hipscen
