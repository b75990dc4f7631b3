// Stands in for <array>. source/stand_ins.rs reads the list of names below.
// In std: array

namespace std {

template <class _T, size_t _Count> struct array {
  using value_type = _T;
  _T _Elements[_Count];

  constexpr size_t size() const { return _Count; }
  constexpr _T &operator[](size_t __index) { return _Elements[__index]; }
  constexpr const _T &operator[](size_t __index) const { return _Elements[__index]; }
  constexpr _T *data() { return _Elements; }
  constexpr const _T *data() const { return _Elements; }
  constexpr _T *begin() { return _Elements; }
  constexpr const _T *begin() const { return _Elements; }
  constexpr _T *end() { return _Elements + _Count; }
  constexpr const _T *end() const { return _Elements + _Count; }
  constexpr void fill(const _T &__value) {
    for (_T &__element : _Elements)
      __element = __value;
  }
};

} // namespace std
