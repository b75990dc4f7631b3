// The functions that source/unset_locals.rs calls to fill locals that have no initialiser.

namespace hipscen {

// The byte that unwritten shared memory holds: the device fills all thread-local storage with it.
thread_local unsigned char unset_byte;

// A deprecated built-in is used, since `is_trivially_constructible` also tests the destructor.
#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wdeprecated-builtins"
#endif
template <class _Type> constexpr bool has_no_constructor = __has_trivial_constructor(_Type);
#pragma GCC diagnostic pop

// Returns null, so that a call can be the initialiser of a pointer to any type.
template <class _Type> constexpr decltype(nullptr) fill_unset(_Type &__local) {
  if constexpr (has_no_constructor<_Type>)
    if (!__builtin_is_constant_evaluated())
      __builtin_memset((void *)__builtin_addressof(__local), unset_byte, sizeof __local);
  return nullptr;
}

// An array of zero or variable length cannot be a template's argument, and is left unfilled.
static inline decltype(nullptr) fill_unset(const volatile void *) { return nullptr; }

} // namespace hipscen
