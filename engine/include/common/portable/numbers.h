// The type traits and helpers that the scalar built-ins are made of.
//
// The headers in this folder also give a GPU's compiler the built-ins that only the other vendor
// has. So they are C++11, and they include nothing.
#ifndef HIPSCEN_BUILT_IN

// A built-in is a template, so that the same function from the vendor, the C library or the user is
// preferred, and so that it is compiled only if it is called.
#define HIPSCEN_BUILT_IN template <int = 0> __device__ inline

namespace hipscen {
namespace scalar {

template <bool Condition, class Result> struct Enable {};
template <class Result> struct Enable<true, Result> {
  typedef Result Chosen;
};
template <bool Condition, class Result> using If = typename Enable<Condition, Result>::Chosen;

// Keeps an argument out of deduction, so that it converts as it would for an overload.
template <class Given> using Same = If<sizeof(Given) != 0, Given>;

// Bit flags for kinds of number: `float`, `double`, and integers of 16, 32 and 64 bits.
enum Kinds {
  Singles = 1,
  Doubles = 2,
  Shorts = 4,
  Ints = 8,
  Longs = 16,
  Reals = Singles | Doubles,
  Integers = Ints | Longs
};

template <class Number> struct KindOf {
  static constexpr int kind = 0;
};
#define HIPSCEN_KIND(Number, set)                                                                  \
  template <> struct KindOf<Number> {                                                              \
    static constexpr int kind = set;                                                               \
  };
HIPSCEN_KIND(float, Singles)
HIPSCEN_KIND(double, Doubles)
HIPSCEN_KIND(unsigned short, Shorts)
HIPSCEN_KIND(int, Ints)
HIPSCEN_KIND(unsigned, Ints)
HIPSCEN_KIND(long, Longs)
HIPSCEN_KIND(unsigned long, Longs)
HIPSCEN_KIND(long long, Longs)
HIPSCEN_KIND(unsigned long long, Longs)
#undef HIPSCEN_KIND

// A return type that is `Result` if `Number`'s kind is in `Set`, and otherwise hides the overload.
template <int Set, class Number, class Result = Number>
using For = If<(KindOf<Number>::kind & Set) != 0, Result>;

template <int Bytes> struct Unsigned : Enable<true, unsigned long long> {};
template <> struct Unsigned<4> : Enable<true, unsigned> {};
template <> struct Unsigned<2> : Enable<true, unsigned short> {};
template <> struct Unsigned<1> : Enable<true, unsigned char> {};
template <class Number> using BitsOf = typename Unsigned<sizeof(Number)>::Chosen;

template <class Target, class Source> __device__ inline Target bit_cast(Source source) {
  union {
    Source from;
    Target to;
  } both = {source};
  return both.to;
}

template <class Number> __device__ inline BitsOf<Number> bits_of(Number number) {
  return bit_cast<BitsOf<Number>>(number);
}

template <class Number> __device__ inline bool has_sign_bit(Number number) {
  return bits_of(number) >> (8 * sizeof(Number) - 1);
}

// As `<`, except that -0 is below +0.
template <class Number> __device__ inline bool is_below(Number left, Number right) {
  return left == right ? has_sign_bit(left) > has_sign_bit(right) : left < right;
}

template <class Number> __device__ inline int compare(Number left, Number right) {
  return (left > right) - (left < right);
}

enum Rounding { ToNearest, TowardsZero, Upwards, Downwards };

// Turns a result that was rounded to nearest into one of another mode. `excess` has the sign of
// the exact result less the rounded one.
template <class Number> __device__ inline Number redirect(Number near, int excess, Rounding way) {
  const bool is_outwards = (excess < 0) == has_sign_bit(near);
  const bool moves = way == TowardsZero ? !is_outwards : way == (excess > 0 ? Upwards : Downwards);
  return excess && moves ? bit_cast<Number>(bits_of(near) + (is_outwards ? 1 : -1)) : near;
}

} // namespace scalar
} // namespace hipscen

#endif
