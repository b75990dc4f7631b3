// CUDA's SIMD intrinsics, which work on the two halves or the four bytes of a word.

namespace hipscen {
namespace packed {

enum Operation {
  Plus,
  Minus,
  ClampedPlus,
  ClampedMinus,
  Distance,
  ClampedDistance,
  Mean,
  MeanDown,
  Least,
  Most,
  Equal,
  Unequal,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual
};

// How the parts' results are joined: side by side, side by side as masks of all ones, or summed.
enum Joining { Parts, Masks, Total };

HIPSCEN_BUILT_IN int part_of(unsigned word, int place, int digits, bool is_signed) {
  const unsigned at_top = word << (32 - digits * (place + 1));
  return is_signed ? int(at_top) >> (32 - digits) : int(at_top >> (32 - digits));
}

HIPSCEN_BUILT_IN int apply(Operation operation, int x, int y) {
  switch (operation) {
  case Plus:
  case ClampedPlus:
    return x + y;
  case Minus:
  case ClampedMinus:
    return x - y;
  case Distance:
  case ClampedDistance:
    return x < y ? y - x : x - y;
  case Mean:
    return (x + y + (x + y >= 0)) >> 1;
  case MeanDown:
    return (x + y) >> 1;
  case Least:
    return x < y ? x : y;
  case Most:
    return x < y ? y : x;
  case Equal:
    return x == y;
  case Unequal:
    return x != y;
  case Less:
    return x < y;
  case LessOrEqual:
    return x <= y;
  case Greater:
    return x > y;
  default:
    return x >= y;
  }
}

template <int Digits>
__device__ inline unsigned each_part(Operation operation, bool is_signed, Joining joining,
                                     unsigned x, unsigned y) {
  const int ones = (1 << Digits) - 1, most = ones >> is_signed, least = most - ones;
  unsigned joined = 0;
  for (int place = 0; place < 32 / Digits; ++place) {
    int part = apply(operation, part_of(x, place, Digits, is_signed),
                     part_of(y, place, Digits, is_signed));
    if (operation == ClampedPlus || operation == ClampedMinus || operation == ClampedDistance)
      part = part < least ? least : part > most ? most : part;
    joined += unsigned((joining == Masks ? -part : part) & ones)
              << (joining == Total ? 0 : Digits * place);
  }
  return joined;
}

// Multiplies each part of `x` by a byte of `y`, from its byte `first` on, and adds them to `total`.
template <class Word>
__device__ inline Word dot(Word x, int digits, Word y, int first, Word total) {
  const bool is_signed = Word(-1) < 1;
  unsigned products = 0;
  for (int place = 0; place < 32 / digits; ++place)
    products += unsigned(part_of(unsigned(x), place, digits, is_signed) *
                         part_of(unsigned(y), first + place, 8, is_signed));
  return Word(unsigned(total) + products);
}

// The word that a `char4` or a `uchar4` stands for.
template <bool IsSigned> struct Signed : scalar::Enable<true, int> {};
template <> struct Signed<false> : scalar::Enable<true, unsigned> {};
template <class Bytes>
using WordOf =
    scalar::If<sizeof(Bytes) == 4, typename Signed<(decltype(Bytes().w)(-1) < 1)>::Chosen>;

} // namespace packed
} // namespace hipscen

#define HIPSCEN_PARTS(name, digits, parameters, operation, is_signed, joining, ...)                \
  template <int Digits = digits> __device__ inline unsigned name parameters {                      \
    return hipscen::packed::each_part<Digits>(hipscen::packed::operation, is_signed,               \
                                              hipscen::packed::joining, __VA_ARGS__);              \
  }
#define HIPSCEN_UNARY(name, operation)                                                             \
  HIPSCEN_PARTS(name##2, 16, (unsigned x), operation, true, Parts, 0, x)                           \
  HIPSCEN_PARTS(name##4, 8, (unsigned x), operation, true, Parts, 0, x)
#define HIPSCEN_BINARY(name, ...)                                                                  \
  HIPSCEN_PARTS(name##2, 16, (unsigned x, unsigned y), __VA_ARGS__, x, y)                          \
  HIPSCEN_PARTS(name##4, 8, (unsigned x, unsigned y), __VA_ARGS__, x, y)
#define HIPSCEN_EITHER_SIGN(name, operation, joining)                                              \
  HIPSCEN_BINARY(name##s, operation, true, joining)                                                \
  HIPSCEN_BINARY(name##u, operation, false, joining)

HIPSCEN_UNARY(__vabs, Distance)
HIPSCEN_UNARY(__vabsss, ClampedDistance)
HIPSCEN_UNARY(__vneg, Minus)
HIPSCEN_UNARY(__vnegss, ClampedMinus)
HIPSCEN_BINARY(__vadd, Plus, false, Parts)
HIPSCEN_BINARY(__vaddss, ClampedPlus, true, Parts)
HIPSCEN_BINARY(__vaddus, ClampedPlus, false, Parts)
HIPSCEN_BINARY(__vsub, Minus, false, Parts)
HIPSCEN_BINARY(__vsubss, ClampedMinus, true, Parts)
HIPSCEN_BINARY(__vsubus, ClampedMinus, false, Parts)
HIPSCEN_BINARY(__vhaddu, MeanDown, false, Parts)
HIPSCEN_BINARY(__vcmpeq, Equal, false, Masks)
HIPSCEN_BINARY(__vcmpne, Unequal, false, Masks)
HIPSCEN_BINARY(__vseteq, Equal, false, Parts)
HIPSCEN_BINARY(__vsetne, Unequal, false, Parts)
HIPSCEN_EITHER_SIGN(__vabsdiff, Distance, Parts)
HIPSCEN_EITHER_SIGN(__vsad, Distance, Total)
HIPSCEN_EITHER_SIGN(__vavg, Mean, Parts)
HIPSCEN_EITHER_SIGN(__vmin, Least, Parts)
HIPSCEN_EITHER_SIGN(__vmax, Most, Parts)
HIPSCEN_EITHER_SIGN(__vcmplt, Less, Masks)
HIPSCEN_EITHER_SIGN(__vcmple, LessOrEqual, Masks)
HIPSCEN_EITHER_SIGN(__vcmpgt, Greater, Masks)
HIPSCEN_EITHER_SIGN(__vcmpge, GreaterOrEqual, Masks)
HIPSCEN_EITHER_SIGN(__vsetlt, Less, Parts)
HIPSCEN_EITHER_SIGN(__vsetle, LessOrEqual, Parts)
HIPSCEN_EITHER_SIGN(__vsetgt, Greater, Parts)
HIPSCEN_EITHER_SIGN(__vsetge, GreaterOrEqual, Parts)

#undef HIPSCEN_EITHER_SIGN
#undef HIPSCEN_BINARY
#undef HIPSCEN_UNARY
#undef HIPSCEN_PARTS

// The dot products. Each takes 32-bit words, or 32-bit vectors such as `short2` and `char4`.
#define HIPSCEN_DOT(name, digits, first)                                                           \
  HIPSCEN_BUILT_IN int name(int x, int y, int total) {                                             \
    return hipscen::packed::dot(x, digits, y, first, total);                                       \
  }                                                                                                \
  HIPSCEN_BUILT_IN unsigned name(unsigned x, unsigned y, unsigned total) {                         \
    return hipscen::packed::dot(x, digits, y, first, total);                                       \
  }                                                                                                \
  template <class Vector, class Bytes, class Word = hipscen::packed::WordOf<Bytes>>                \
  __device__ inline hipscen::scalar::If<sizeof(Vector) == 4 && sizeof(Vector().x) * 8 == digits,   \
                                        Word>                                                      \
  name(Vector x, Bytes y, hipscen::scalar::Same<Word> total) {                                     \
    Word words[2];                                                                                 \
    __builtin_memcpy(&words[0], &x, 4);                                                            \
    __builtin_memcpy(&words[1], &y, 4);                                                            \
    return hipscen::packed::dot(words[0], digits, words[1], first, total);                         \
  }

HIPSCEN_DOT(__dp4a, 8, 0)
HIPSCEN_DOT(__dp2a_lo, 16, 0)
HIPSCEN_DOT(__dp2a_hi, 16, 2)

#undef HIPSCEN_DOT
