// The expression language's functions in C++, for the reference program that against_cpp.rs builds.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <type_traits>

using I = long long;
using U = unsigned long long;
using std::ceil, std::floor, std::fmax, std::fmin, std::isinf, std::isnan, std::round, std::sqrt;

// A boolean joins arithmetic as 64 bits, not as C++'s `int`.
template <class... T> using Common = decltype((I{} + ... + T{}));

template <class T> I i8(T x) { return int8_t(x); }
template <class T> I i16(T x) { return int16_t(x); }
template <class T> I i32(T x) { return int32_t(x); }
template <class T> I i64(T x) { return I(x); }
template <class T> I u8(T x) { return uint8_t(x); }
template <class T> I u16(T x) { return uint16_t(x); }
template <class T> I u32(T x) { return uint32_t(x); }
template <class T> U u64(T x) { return U(x); }
template <class T> float f32(T x) { return float(x); }
template <class T> double f64(T x) { return double(x); }

inline I popcount(U x) { return __builtin_popcountll(x); }

template <class T> Common<T> magnitude(T x) {
  if constexpr (std::is_floating_point_v<T>)
    return std::fabs(x);
  else
    return x > 0 ? x : -Common<T>(x);
}

template <class A, class B> Common<A, B> min(A first, B second) {
  Common<A, B> a = first, b = second;
  return b != b || b < a || (a == b && std::signbit(b)) ? b : a;
}

template <class A, class B> Common<A, B> max(A first, B second) {
  Common<A, B> a = first, b = second;
  return b != b || b > a || (a == b && !std::signbit(b)) ? b : a;
}

template <class A, class B, class C> Common<A, B, C> fused(A a, B b, C c) {
  using T = Common<A, B, C>;
  return std::fma(T(a), T(b), T(c));
}

template <class F> auto sum(I start, I end, F term) {
  using T = decltype(term(start));
  std::conditional_t<std::is_floating_point_v<T>, double, Common<T>> total = 0;
  for (I k = start; k < end; ++k)
    total += term(k);
  return total;
}

template <class F> bool any(I start, I end, F term) {
  for (I k = start; k < end; ++k)
    if (term(k))
      return true;
  return false;
}

// Prints one line: the formula's type, then its bits for each `i`.
template <class F> void print(I count, F formula) {
  using T = decltype(formula(count));
  std::printf(std::is_same_v<T, bool>     ? "bool"
              : std::is_same_v<T, I>      ? "i64"
              : std::is_same_v<T, U>      ? "u64"
              : std::is_same_v<T, float>  ? "f32"
              : std::is_same_v<T, double> ? "f64"
                                          : "other");
  for (I i = 0; i < count; ++i) {
    T value = formula(i);
    U bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    std::printf(" %llu", bits);
  }
  std::printf("\n");
}
