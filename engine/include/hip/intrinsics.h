// CUDA's atomics and maths that HIP lacks. The atomics take `volatile` only so that HIP's own
// functions and any of the user's are preferred.

// The `_block` atomics call the plain ones, whose device-wide scope includes the block.
#define HIPSCEN_IN_BLOCK(name)                                                                     \
  template <class Cell>                                                                            \
  __device__ inline Cell name##_block(volatile Cell *cell, hipscen::scalar::Same<Cell> operand) {  \
    return name(const_cast<Cell *>(cell), operand);                                                \
  }

HIPSCEN_IN_BLOCK(atomicAdd)
HIPSCEN_IN_BLOCK(atomicSub)
HIPSCEN_IN_BLOCK(atomicExch)
HIPSCEN_IN_BLOCK(atomicMin)
HIPSCEN_IN_BLOCK(atomicMax)
HIPSCEN_IN_BLOCK(atomicAnd)
HIPSCEN_IN_BLOCK(atomicOr)
HIPSCEN_IN_BLOCK(atomicXor)
HIPSCEN_IN_BLOCK(atomicInc)
HIPSCEN_IN_BLOCK(atomicDec)

#undef HIPSCEN_IN_BLOCK

// The 16-bit `atomicCAS` and the `_system` counters use `__atomic` built-ins, of system scope.
template <class Cell>
__device__ inline hipscen::scalar::For<hipscen::scalar::Shorts, Cell>
atomicCAS(volatile Cell *cell, hipscen::scalar::Same<Cell> expected,
          hipscen::scalar::Same<Cell> desired) {
  __atomic_compare_exchange_n(const_cast<Cell *>(cell), &expected, desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return expected;
}

template <class Cell>
__device__ inline Cell atomicCAS_block(volatile Cell *cell, hipscen::scalar::Same<Cell> expected,
                                       hipscen::scalar::Same<Cell> desired) {
  return atomicCAS(const_cast<Cell *>(cell), expected, desired);
}

#define HIPSCEN_COUNTER(name, next)                                                                \
  HIPSCEN_BUILT_IN unsigned name(volatile unsigned *cell, unsigned most) {                         \
    unsigned old = __atomic_load_n(cell, __ATOMIC_RELAXED);                                        \
    while (!__atomic_compare_exchange_n(const_cast<unsigned *>(cell), &old, next, true,            \
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {                     \
    }                                                                                              \
    return old;                                                                                    \
  }

HIPSCEN_COUNTER(atomicInc_system, old >= most ? 0 : old + 1)
HIPSCEN_COUNTER(atomicDec_system, old == 0 || old > most ? most : old - 1)

#undef HIPSCEN_COUNTER

// `min` and `max` of a float and a double. HIP has its own rules for other mixtures.
#define HIPSCEN_MIXED(name)                                                                        \
  template <class Number>                                                                          \
  __device__ inline hipscen::scalar::For<hipscen::scalar::Singles, Number, double> name(           \
      Number x, double y) {                                                                        \
    return __builtin_f##name(x, y);                                                                \
  }                                                                                                \
  template <class Number>                                                                          \
  __device__ inline hipscen::scalar::For<hipscen::scalar::Singles, Number, double> name(           \
      double x, Number y) {                                                                        \
    return __builtin_f##name(x, y);                                                                \
  }

HIPSCEN_MIXED(min)
HIPSCEN_MIXED(max)

#undef HIPSCEN_MIXED

template <class Number = float> __device__ inline float __tanhf(float x) {
  return tanhf(Number(x));
}

#define HIPSCEN_SINE_AND_COSINE(name)                                                              \
  template <class Number = float>                                                                  \
  __device__ inline void name(float x, float *sine, float *cosine) {                               \
    name##f(Number(x), sine, cosine);                                                              \
  }

HIPSCEN_SINE_AND_COSINE(sincos)
HIPSCEN_SINE_AND_COSINE(sincospi)

#undef HIPSCEN_SINE_AND_COSINE
