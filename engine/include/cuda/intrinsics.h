// Adds to CUDA the atomic overloads and maths functions that only HIP has. The atomics take
// `volatile` only so that overload resolution prefers CUDA's functions and the user's.

namespace hipscen {
namespace atomics {

// CUDA's own type for a 64-bit integer of this sign.
template <bool IsSigned> struct Wide : scalar::Enable<true, long long> {};
template <> struct Wide<false> : scalar::Enable<true, unsigned long long> {};

template <class Cell> __device__ inline scalar::BitsOf<Cell> *word_at(volatile Cell *cell) {
  return reinterpret_cast<scalar::BitsOf<Cell> *>(const_cast<Cell *>(cell));
}

// In PTX a volatile access is a relaxed one, at the scope of the system.
template <class Cell> __device__ inline Cell load(const volatile Cell *cell, int) { return *cell; }
template <class Cell> __device__ inline void store(volatile Cell *cell, Cell stored, int) {
  *cell = stored;
}

} // namespace atomics
} // namespace hipscen

#define HIPSCEN_ATOMIC(name, kinds)                                                                \
  template <class Cell>                                                                            \
  __device__ inline hipscen::scalar::For<kinds, Cell> name(volatile Cell *cell,                    \
                                                           hipscen::scalar::Same<Cell> operand)
#define HIPSCEN_ON_BITS(name, kinds)                                                               \
  HIPSCEN_ATOMIC(name, kinds) {                                                                    \
    return hipscen::scalar::bit_cast<Cell>(                                                        \
        name(hipscen::atomics::word_at(cell), hipscen::scalar::bits_of(operand)));                 \
  }
#define HIPSCEN_EXTREME(name, swap, lower, higher)                                                 \
  HIPSCEN_ATOMIC(name, hipscen::scalar::Longs) {                                                   \
    typedef typename hipscen::atomics::Wide<(Cell(-1) < 1)>::Chosen Native;                        \
    return Cell(name(reinterpret_cast<Native *>(const_cast<Cell *>(cell)), Native(operand)));      \
  }                                                                                                \
  HIPSCEN_ATOMIC(name, hipscen::scalar::Reals) {                                                   \
    Cell old = *cell;                                                                              \
    while (hipscen::scalar::is_below(lower, higher)) {                                             \
      const auto expected = hipscen::scalar::bits_of(old);                                         \
      const auto found =                                                                           \
          swap(hipscen::atomics::word_at(cell), expected, hipscen::scalar::bits_of(operand));      \
      if (found == expected)                                                                       \
        break;                                                                                     \
      old = hipscen::scalar::bit_cast<Cell>(found);                                                \
    }                                                                                              \
    return old;                                                                                    \
  }
#define HIPSCEN_SCOPE(suffix)                                                                      \
  HIPSCEN_ON_BITS(atomicAdd##suffix, hipscen::scalar::Longs)                                       \
  HIPSCEN_ON_BITS(atomicAnd##suffix, hipscen::scalar::Longs)                                       \
  HIPSCEN_ON_BITS(atomicOr##suffix, hipscen::scalar::Longs)                                        \
  HIPSCEN_ON_BITS(atomicXor##suffix, hipscen::scalar::Longs)                                       \
  HIPSCEN_ON_BITS(atomicExch##suffix, hipscen::scalar::Longs | hipscen::scalar::Doubles)           \
  HIPSCEN_EXTREME(atomicMin##suffix, atomicCAS##suffix, operand, old)                              \
  HIPSCEN_EXTREME(atomicMax##suffix, atomicCAS##suffix, old, operand)                              \
  HIPSCEN_ATOMIC(atomicSub##suffix, hipscen::scalar::Longs) {                                      \
    return Cell(atomicAdd##suffix(hipscen::atomics::word_at(cell),                                 \
                                  0 - hipscen::scalar::bits_of(operand)));                         \
  }                                                                                                \
  HIPSCEN_ATOMIC(atomicSub##suffix, hipscen::scalar::Reals) {                                      \
    return atomicAdd##suffix(const_cast<Cell *>(cell), -operand);                                  \
  }                                                                                                \
  template <class Cell>                                                                            \
  __device__ inline hipscen::scalar::For<hipscen::scalar::Longs | hipscen::scalar::Reals, Cell>    \
  atomicCAS##suffix(volatile Cell *cell, hipscen::scalar::Same<Cell> expected,                     \
                    hipscen::scalar::Same<Cell> desired) {                                         \
    return hipscen::scalar::bit_cast<Cell>(atomicCAS##suffix(hipscen::atomics::word_at(cell),      \
                                                             hipscen::scalar::bits_of(expected),   \
                                                             hipscen::scalar::bits_of(desired)));  \
  }

HIPSCEN_SCOPE()
// Older GPUs have no scopes.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600
HIPSCEN_SCOPE(_block)
HIPSCEN_SCOPE(_system)
#endif

#undef HIPSCEN_SCOPE
#undef HIPSCEN_EXTREME
#undef HIPSCEN_ON_BITS
#undef HIPSCEN_ATOMIC

HIPSCEN_BUILT_IN double powi(double x, int exponent) { return pow(x, double(exponent)); }
HIPSCEN_BUILT_IN float powif(float x, int exponent) { return float(powi(x, exponent)); }
