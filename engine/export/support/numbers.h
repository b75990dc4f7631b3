// Element types, and conversions between an element's bits (a "word") and a number.
// Defines: Failure

#if !defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__) && __FINITE_MATH_ONLY__
#error "the checks need exact maths on the host: use the build command at the top"
#endif

enum Type { I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, BOOL };
enum TypeKind { IS_BOOL, IS_SIGNED, IS_UNSIGNED, IS_FLOAT };

// One row for each type. `low` and `high`, repeated through a buffer, give extreme elements.
constexpr struct TypeFacts {
  TypeKind kind;
  size_t size;
  uint32_t low, high;
} type_facts[] = {
    /*I8*/ {IS_SIGNED, 1, 0x80808080, 0x7f7f7f7f},
    /*I16*/ {IS_SIGNED, 2, 0x80008000, 0x7fff7fff},
    /*I32*/ {IS_SIGNED, 4, 0x80000000, 0x7fffffff},
    /*I64*/ {IS_SIGNED, 8, 0x80000000, 0x7fffffff},
    /*U8*/ {IS_UNSIGNED, 1, 0x80808080, 0xffffffff},
    /*U16*/ {IS_UNSIGNED, 2, 0x80008000, 0xffffffff},
    /*U32*/ {IS_UNSIGNED, 4, 0x80000000, 0xffffffff},
    /*U64*/ {IS_UNSIGNED, 8, 0x80000000, 0xffffffff},
    /*F16*/ {IS_FLOAT, 2, 0xfbfffbff, 0x7bff7bff},
    /*BF16*/ {IS_FLOAT, 2, 0xff7fff7f, 0x7f7f7f7f},
    /*F32*/ {IS_FLOAT, 4, 0xff7fffff, 0x7f7fffff},
    /*F64*/ {IS_FLOAT, 8, 0xffefffff, 0x7fefffff},
    /*BOOL*/ {IS_BOOL, 1, 0x00000000, 0x01010101},
};

constexpr bool is_float(Type type) { return type_facts[type].kind == IS_FLOAT; }
constexpr bool is_signed(Type type) { return type_facts[type].kind == IS_SIGNED; }
constexpr size_t size_of(Type type) { return type_facts[type].size; }
constexpr uint64_t mask_of(Type type) { return ~uint64_t(0) >> (64 - 8 * size_of(type)); }

template <Type type>
using Wide = std::conditional_t<
    is_float(type), std::conditional_t<type == F64, double, float>,
    std::conditional_t<type == BOOL, bool, std::conditional_t<type == U64, uint64_t, int64_t>>>;
template <Type type> using WideBits = std::conditional_t<size_of(type) == 8, uint64_t, int64_t>;

// An element that is given by its bits, and so is stored with no conversion.
struct Bits {
  uint64_t word;
};

// Thrown when a check fails, or when a value cannot be computed.
struct Failure {
  std::string why;
};

// Fails the check if an expected value, or an intermediate result, overflows a signed type.
template <Type type> int64_t exact(__int128 value) {
  const __int128 most = mask_of(type) / 2;
  if (value > most || value < -most - 1)
    throw Failure{"a signed value overflows " + std::to_string(8 * size_of(type)) + " bits"};
  return int64_t(value);
}

inline uint64_t word_at(const void *bytes, size_t size) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, size);
  return word;
}

template <class Number> Number with_bits(uint64_t word) {
  Number number;
  std::memcpy(&number, &word, sizeof number);
  return number;
}

inline float widen_f16(uint64_t word) {
  const int exponent = word >> 10 & 31, fraction = word & 1023;
  const float size = exponent == 31
                         ? with_bits<float>(0x7f800000 | (fraction ? 0x400000 : 0) | fraction << 13)
                     : exponent == 0 ? std::ldexp(float(fraction), -24)
                                     : std::ldexp(float(1024 + fraction), exponent - 25);
  return word >> 15 ? -size : size;
}

// Rounds once, to the nearest 16-bit float with `digits` bits of fraction and this exponent bias.
// A long double holds every integer and double exactly.
inline uint64_t round_to_16_bits(long double value, int digits, int bias) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0, infinity = (2 * bias + 1) << digits;
  if (const float single = float(value); !std::isfinite(value))
    return sign | infinity | (word_at(&single, 4) & 0x7fffff) >> (23 - digits);
  const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  const uint64_t steps = std::nearbyint(std::ldexp(std::fabs(value), digits - exponent));
  return sign | std::min(infinity, (uint64_t(exponent + bias - 1) << digits) + steps);
}

inline __int128 to_integer(Type type, uint64_t word) {
  const bool is_negative = is_signed(type) && word > mask_of(type) / 2;
  return is_negative ? __int128(word) - mask_of(type) - 1 : __int128(word);
}

template <class Number> Number decode(Type type, uint64_t word) {
  switch (type) {
  case F16:
    return Number(widen_f16(word));
  case BF16:
    return Number(with_bits<float>(word << 16));
  case F32:
    return Number(with_bits<float>(word));
  case F64:
    return Number(with_bits<double>(word));
  default:
    return Number(to_integer(type, word));
  }
}

// An explicit cast. To an integer type, integers wrap, and floats truncate and saturate.
template <class Number> uint64_t cast(Type type, Number value) {
  const float single = float(value);
  const double wide = double(value);
  switch (type) {
  case F16:
    return round_to_16_bits(value, 10, 15);
  case BF16:
    return round_to_16_bits(value, 7, 127);
  case F32:
    return word_at(&single, 4);
  case F64:
    return word_at(&wide, 8);
  case BOOL:
    return value != 0;
  default:
    break;
  }
  if constexpr (std::is_floating_point_v<Number>) {
    const __int128 most = mask_of(type) >> is_signed(type), least = is_signed(type) ? -most - 1 : 0;
    const __int128 whole = value != value ? 0 : __int128(std::clamp<double>(value, -1e20, 1e20));
    return uint64_t(whole < least ? least : whole > most ? most : whole) & mask_of(type);
  } else {
    return uint64_t(value) & mask_of(type);
  }
}

// The word to store for a value. Unlike a cast, this fails if a float is inexact as an integer, or
// overflows a smaller float.
inline uint64_t store(Type, Bits bits) { return bits.word; }
template <class Number> uint64_t store(Type type, Number value) {
  const uint64_t word = cast(type, value);
  const bool is_lost = is_float(type)
                           ? std::isfinite(double(value)) && std::isinf(decode<double>(type, word))
                           : std::is_floating_point_v<Number> &&
                                 decode<long double>(type, word) != (long double)value;
  if (is_lost)
    throw Failure{"the buffer's type cannot hold " + std::to_string(value)};
  return word;
}

inline std::string show(Type type, uint64_t word) {
  char text[64];
  if (is_float(type))
    std::snprintf(text, sizeof text, "%.*g (0x%llx)", type == F64 ? 17 : 9,
                  decode<double>(type, word), (unsigned long long)word);
  else
    std::snprintf(text, sizeof text, "%.0Lf", decode<long double>(type, word));
  return text;
}

// The output function of SplitMix64.
inline uint64_t mix(uint64_t state) {
  state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
  state = (state ^ state >> 27) * 0x94d049bb133111eb;
  return state ^ state >> 31;
}
