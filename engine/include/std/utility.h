// Stands in for <utility>. source/stand_ins.rs reads the list of names below.
// In std: move forward swap pair make_pair integer_sequence index_sequence make_integer_sequence
// In std: make_index_sequence tuple_size tuple_element

namespace std {

// NVRTC itself defines move and forward, unless it is told not to.
#if defined(__clang__) || !(__NV_BUILTIN_MOVE_FORWARD + 0)
template <class _T> constexpr remove_reference_t<_T> &&move(_T &&__value) noexcept {
  return static_cast<remove_reference_t<_T> &&>(__value);
}
template <class _T> constexpr _T &&forward(remove_reference_t<_T> &__value) noexcept {
  return static_cast<_T &&>(__value);
}
#endif

template <class _T> __device__ void swap(_T &__left, _T &__right) {
  _T __old = static_cast<_T &&>(__left);
  __left = static_cast<_T &&>(__right);
  __right = static_cast<_T &&>(__old);
}

template <class _T, class _U> struct pair {
  using first_type = _T;
  using second_type = _U;
  _T first;
  _U second;
  constexpr pair() : first(), second() {}
  constexpr pair(const _T &__first, const _U &__second) : first(__first), second(__second) {}
  template <class _V, class _W>
  constexpr pair(const pair<_V, _W> &__other) : first(__other.first), second(__other.second) {}
};
template <class _T, class _U> constexpr pair<_T, _U> make_pair(_T __first, _U __second) {
  return {__first, __second};
}

// Only declared, so that the user's code can specialise them for structured bindings.
template <class> struct tuple_size;
template <size_t, class> struct tuple_element;

template <class _T, _T... _Values> struct integer_sequence {
  static constexpr size_t size() { return sizeof...(_Values); }
};
template <class _T, size_t _Count, _T... _Values>
struct _Below : _Below<_T, _Count - 1, _T(_Count - 1), _Values...> {};
template <class _T, _T... _Values> struct _Below<_T, 0, _Values...> {
  using type = integer_sequence<_T, _Values...>;
};
template <class _T, _T _Count> using make_integer_sequence = typename _Below<_T, _Count>::type;
template <size_t... _Values> using index_sequence = integer_sequence<size_t, _Values...>;
template <size_t _Count> using make_index_sequence = make_integer_sequence<size_t, _Count>;

} // namespace std
