// Stands in for <algorithm>. source/stand_ins.rs reads the list of names below.
// In std: min max clamp

namespace std {

template <class _T> constexpr const _T &min(const _T &__left, const _T &__right) {
  return __right < __left ? __right : __left;
}
template <class _T> constexpr const _T &max(const _T &__left, const _T &__right) {
  return __left < __right ? __right : __left;
}
template <class _T>
constexpr const _T &clamp(const _T &__value, const _T &__low, const _T &__high) {
  return __value < __low ? __low : __high < __value ? __high : __value;
}

} // namespace std
