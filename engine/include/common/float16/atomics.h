// Part of float16/all.h: `atomicAdd` for a 16-bit float and for a pair, by compare-and-swap.

// On the CPU device, which alone has ordering.h, the thread scheduler is told of each atomic.
#if __has_include(<hipscen/ordering.h>)
#include <hipscen/ordering.h>
#define HIPSCEN_TELL(when, cell) hipscen::when##_atomic(cell, sizeof *cell, 1)
#else
#define HIPSCEN_TELL(when, cell)
#endif

#define HIPSCEN_ATOMIC_ADD(Type, Word, add)                                                        \
  HIPSCEN_FUNCTION Type atomicAdd(Type *address, Type operand) {                                   \
    Word *const cell = reinterpret_cast<Word *>(address);                                          \
    HIPSCEN_TELL(before, cell);                                                                    \
    Word old = __atomic_load_n(cell, __ATOMIC_RELAXED);                                            \
    while (!__atomic_compare_exchange_n(                                                           \
        cell, &old, hipscen::with_bits_of<Word>(add(hipscen::with_bits_of<Type>(old), operand)),   \
        true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {                                               \
    }                                                                                              \
    HIPSCEN_TELL(after, cell);                                                                     \
    return hipscen::with_bits_of<Type>(old);                                                       \
  }                                                                                                \
  HIPSCEN_FUNCTION Type unsafeAtomicAdd(Type *address, Type operand) {                             \
    return atomicAdd(address, operand);                                                            \
  }

HIPSCEN_ATOMIC_ADD(HIPSCEN_ONE, unsigned short, __hadd)
HIPSCEN_ATOMIC_ADD(HIPSCEN_TWO, unsigned, __hadd2)

#undef HIPSCEN_ATOMIC_ADD
#undef HIPSCEN_TELL
