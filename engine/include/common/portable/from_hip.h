// Gives other compilers the scalar built-ins that only HIP has.

namespace hipscen {
namespace scalar {

// The position of the `nth` set bit, counting from bit `start` itself: upwards, or downwards if
// `nth` is negative. An `nth` of 0 looks at bit `start` alone. Gives -1 if there is no such bit.
template <class Word> __device__ inline int nth_set_bit(Word bits, unsigned start, int nth) {
  const int stride = compare(nth, 0);
  for (unsigned place = start; place < 8 * sizeof(Word); place += unsigned(stride)) {
    if (bits >> place & 1 && (nth -= stride) == 0)
      return int(place);
    if (stride == 0)
      break;
  }
  return -1;
}

template <class Word> __device__ inline Word low_bits(unsigned how_many) {
  return (Word(1) << how_many % (8 * sizeof(Word))) - 1;
}

} // namespace scalar
} // namespace hipscen

// A field's start and length wrap at the word's size.
#define HIPSCEN_BIT_FIELDS(Word, digits)                                                           \
  HIPSCEN_BUILT_IN Word __bitextract_u##digits(Word bits, unsigned start, unsigned length) {       \
    return bits >> start % digits & hipscen::scalar::low_bits<Word>(length);                       \
  }                                                                                                \
  HIPSCEN_BUILT_IN Word __bitinsert_u##digits(Word bits, Word field, unsigned start,               \
                                              unsigned length) {                                   \
    const Word changed = hipscen::scalar::low_bits<Word>(length) << start % digits;                \
    return (bits & ~changed) | (field << start % digits & changed);                                \
  }                                                                                                \
  HIPSCEN_BUILT_IN int __fns##digits(Word bits, unsigned start, int nth) {                         \
    return hipscen::scalar::nth_set_bit(bits, start, nth);                                         \
  }

HIPSCEN_BIT_FIELDS(unsigned, 32)
HIPSCEN_BIT_FIELDS(unsigned long long, 64)

#undef HIPSCEN_BIT_FIELDS

HIPSCEN_BUILT_IN unsigned __lastbit_u32_u64(unsigned long long bits) {
  return unsigned(hipscen::scalar::nth_set_bit(bits, 0, 1));
}

// HIP's safe and unsafe float atomics choose an instruction on AMD's GPUs. Here each is the plain
// atomic. They take `volatile` only so that a user's function of the same name is preferred.
#define HIPSCEN_REAL_ATOMIC(name, plain)                                                           \
  template <class Cell>                                                                            \
  __device__ inline hipscen::scalar::For<hipscen::scalar::Reals, Cell> name(                       \
      volatile Cell *cell, hipscen::scalar::Same<Cell> operand) {                                  \
    return plain(const_cast<Cell *>(cell), operand);                                               \
  }

HIPSCEN_REAL_ATOMIC(safeAtomicAdd, atomicAdd)
HIPSCEN_REAL_ATOMIC(safeAtomicMin, atomicMin)
HIPSCEN_REAL_ATOMIC(safeAtomicMax, atomicMax)
HIPSCEN_REAL_ATOMIC(unsafeAtomicAdd, atomicAdd)
HIPSCEN_REAL_ATOMIC(unsafeAtomicMin, atomicMin)
HIPSCEN_REAL_ATOMIC(unsafeAtomicMax, atomicMax)

#undef HIPSCEN_REAL_ATOMIC

HIPSCEN_BUILT_IN void atomicAddNoRet(volatile float *cell, float operand) {
  atomicAdd(const_cast<float *>(cell), operand);
}
