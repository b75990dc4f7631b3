// Stands in for <limits>. The primary template has no max() or min(), so asking for the limits of a
// type with no specialisation is a compile error, and does not give zero.
// In std: numeric_limits

namespace std {

template <class _T> struct numeric_limits {
  static constexpr bool is_specialized = false;
};
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<volatile _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<const volatile _T> : numeric_limits<_T> {};

template <class _T, int _Bits = sizeof(_T) * 8> struct _IntegerLimits {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
  static constexpr bool is_signed = _T(-1) < _T(1), is_iec559 = false;
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int radix = 2, digits = _Bits - is_signed, digits10 = digits * 301 / 1000;
  static constexpr _T max() noexcept { return _T(~0ULL >> (64 - digits)); }
  static constexpr _T min() noexcept { return is_signed ? _T(~max()) : _T(0); }
  static constexpr _T lowest() noexcept { return min(); }
  static constexpr _T epsilon() noexcept { return 0; }
  static constexpr _T infinity() noexcept { return 0; }
  static constexpr _T quiet_NaN() noexcept { return 0; }
  static constexpr _T denorm_min() noexcept { return 0; }
};

template <> struct numeric_limits<char> : _IntegerLimits<char> {};
template <> struct numeric_limits<signed char> : _IntegerLimits<signed char> {};
template <> struct numeric_limits<unsigned char> : _IntegerLimits<unsigned char> {};
template <> struct numeric_limits<short> : _IntegerLimits<short> {};
template <> struct numeric_limits<unsigned short> : _IntegerLimits<unsigned short> {};
template <> struct numeric_limits<int> : _IntegerLimits<int> {};
template <> struct numeric_limits<unsigned> : _IntegerLimits<unsigned> {};
template <> struct numeric_limits<long> : _IntegerLimits<long> {};
template <> struct numeric_limits<unsigned long> : _IntegerLimits<unsigned long> {};
template <> struct numeric_limits<long long> : _IntegerLimits<long long> {};
template <> struct numeric_limits<unsigned long long> : _IntegerLimits<unsigned long long> {};

struct _RealLimits {
  static constexpr bool is_specialized = true, is_integer = false, is_exact = false;
  static constexpr bool is_signed = true, is_iec559 = true;
  static constexpr bool has_infinity = true, has_quiet_NaN = true;
  static constexpr int radix = 2;
};

template <> struct numeric_limits<float> : _RealLimits {
  static constexpr int digits = 24, digits10 = 6, min_exponent = -125, max_exponent = 128;
  static constexpr float max() noexcept { return 0x1.fffffep127F; }
  static constexpr float min() noexcept { return 0x1p-126F; }
  static constexpr float lowest() noexcept { return -max(); }
  static constexpr float epsilon() noexcept { return 0x1p-23F; }
  static constexpr float infinity() noexcept { return __builtin_bit_cast(float, 0x7f800000U); }
  static constexpr float quiet_NaN() noexcept { return __builtin_bit_cast(float, 0x7fc00000U); }
  static constexpr float denorm_min() noexcept { return 0x1p-149F; }
};

template <> struct numeric_limits<double> : _RealLimits {
  static constexpr int digits = 53, digits10 = 15, min_exponent = -1021, max_exponent = 1024;
  static constexpr double max() noexcept { return 0x1.fffffffffffffp1023; }
  static constexpr double min() noexcept { return 0x1p-1022; }
  static constexpr double lowest() noexcept { return -max(); }
  static constexpr double epsilon() noexcept { return 0x1p-52; }
  static constexpr double infinity() noexcept { return __builtin_bit_cast(double, 0x7ffULL << 52); }
  static constexpr double quiet_NaN() noexcept {
    return __builtin_bit_cast(double, 0xfffULL << 51);
  }
  static constexpr double denorm_min() noexcept { return 0x1p-1074; }
};

} // namespace std
