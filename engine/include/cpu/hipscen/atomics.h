// Atomics and fences on the CPU device. As on a GPU, atomics are relaxed and return the old value.
#pragma once

#include <hipscen/language.h>
#include <hipscen/ordering.h>
#include <hipscen/portable/numbers.h>

namespace hipscen::atomics {

enum Operation { Load, Add, Sub, And, Or, Xor, Exch, Min, Max, Inc, Dec };

// A guard that tells the scheduler and the sanitizer when an atomic access starts and ends.
struct Access {
  const volatile void *cell;
  size_t bytes;
  int scope;
  Access(const volatile void *cell, size_t bytes, int scope)
      : cell(cell), bytes(bytes), scope(scope) {
    before_atomic(cell, bytes, scope);
  }
  ~Access() { after_atomic(cell, bytes, scope); }
};

template <Operation Which, class Cell> Cell updated(Cell old, Cell operand) {
  if constexpr (Which == Add)
    return old + operand;
  else if constexpr (Which == Sub)
    return old - operand;
  else if constexpr (Which == Min)
    return scalar::is_below(operand, old) ? operand : old;
  else if constexpr (Which == Max)
    return scalar::is_below(old, operand) ? operand : old;
  else if constexpr (Which == Inc)
    return old >= operand ? 0 : old + 1;
  else
    return old == 0 || old > operand ? operand : old - 1;
}

template <Operation Which, class Cell> Cell apply(volatile Cell *address, Cell operand, int scope) {
  using Word = scalar::BitsOf<Cell>;
  constexpr bool is_integer = !(scalar::KindOf<Cell>::kind & scalar::Reals);
  Word *const cell = reinterpret_cast<Word *>(const_cast<Cell *>(address));
  const Word bits = scalar::bits_of(operand);
  const Access access(cell, sizeof(Cell), scope);
  Word old;
  if constexpr (Which == Load)
    old = __atomic_load_n(cell, __ATOMIC_RELAXED);
  else if constexpr (Which == Exch)
    old = __atomic_exchange_n(cell, bits, __ATOMIC_RELAXED);
  else if constexpr (Which == And)
    old = __atomic_fetch_and(cell, bits, __ATOMIC_RELAXED);
  else if constexpr (Which == Or)
    old = __atomic_fetch_or(cell, bits, __ATOMIC_RELAXED);
  else if constexpr (Which == Xor)
    old = __atomic_fetch_xor(cell, bits, __ATOMIC_RELAXED);
  else if constexpr (is_integer && (Which == Add || Which == Sub))
    old = __atomic_fetch_add(cell, Which == Add ? bits : -bits, __ATOMIC_RELAXED);
  else {
    old = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(
        cell, &old, scalar::bits_of(updated<Which>(scalar::bit_cast<Cell>(old), operand)), true,
        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
  return scalar::bit_cast<Cell>(old);
}

template <class Cell> Cell load(const volatile Cell *cell, int scope) {
  return apply<Load>(const_cast<Cell *>(cell), Cell(), scope);
}

template <class Cell> void store(volatile Cell *cell, Cell stored, int scope) {
  apply<Exch>(cell, stored, scope);
}

// Compare-and-swap. Floats are compared by their bits.
template <class Cell> Cell swap_if(volatile Cell *address, Cell expected, Cell desired, int scope) {
  auto *const cell = reinterpret_cast<scalar::BitsOf<Cell> *>(const_cast<Cell *>(address));
  auto old = scalar::bits_of(expected);
  const Access access(cell, sizeof(Cell), scope);
  __atomic_compare_exchange_n(cell, &old, scalar::bits_of(desired), false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return scalar::bit_cast<Cell>(old);
}

} // namespace hipscen::atomics

// These take every type that either vendor supports. The pointer is to `volatile` only so that
// overload resolution prefers any function of the user's.
#define HIPSCEN_ATOMIC(operation, suffix, scope, kinds)                                            \
  template <class Cell>                                                                            \
  hipscen::scalar::For<kinds, Cell> atomic##operation##suffix(                                     \
      volatile Cell *cell, hipscen::scalar::Same<Cell> operand) {                                  \
    return hipscen::atomics::apply<hipscen::atomics::operation>(cell, operand, scope);             \
  }
#define HIPSCEN_COUNTER(operation, suffix, scope)                                                  \
  template <int Scope = scope> unsigned atomic##operation##suffix(unsigned *cell, unsigned most) { \
    return hipscen::atomics::apply<hipscen::atomics::operation>(cell, most, Scope);                \
  }
#define HIPSCEN_NUMBERS (hipscen::scalar::Integers | hipscen::scalar::Reals)
#define HIPSCEN_SCOPE(suffix, scope)                                                               \
  HIPSCEN_ATOMIC(Add, suffix, scope, HIPSCEN_NUMBERS)                                              \
  HIPSCEN_ATOMIC(Sub, suffix, scope, HIPSCEN_NUMBERS)                                              \
  HIPSCEN_ATOMIC(Exch, suffix, scope, HIPSCEN_NUMBERS)                                             \
  HIPSCEN_ATOMIC(Min, suffix, scope, HIPSCEN_NUMBERS)                                              \
  HIPSCEN_ATOMIC(Max, suffix, scope, HIPSCEN_NUMBERS)                                              \
  HIPSCEN_ATOMIC(And, suffix, scope, hipscen::scalar::Integers)                                    \
  HIPSCEN_ATOMIC(Or, suffix, scope, hipscen::scalar::Integers)                                     \
  HIPSCEN_ATOMIC(Xor, suffix, scope, hipscen::scalar::Integers)                                    \
  HIPSCEN_COUNTER(Inc, suffix, scope)                                                              \
  HIPSCEN_COUNTER(Dec, suffix, scope)                                                              \
  template <class Cell>                                                                            \
  hipscen::scalar::For<HIPSCEN_NUMBERS | hipscen::scalar::Shorts, Cell> atomicCAS##suffix(         \
      volatile Cell *cell, hipscen::scalar::Same<Cell> expected,                                   \
      hipscen::scalar::Same<Cell> desired) {                                                       \
    return hipscen::atomics::swap_if(cell, expected, desired, scope);                              \
  }

HIPSCEN_SCOPE(_block, 0)
HIPSCEN_SCOPE(, 1)
HIPSCEN_SCOPE(_system, 2)

// Exact overloads for the types that both vendors have. They must win over a user's template of
// the same name, since that template may call them.
#define HIPSCEN_NATIVE(operation, Cell)                                                            \
  template <hipscen::atomics::Operation Which = hipscen::atomics::operation>                       \
  Cell atomic##operation(Cell *cell, Cell operand) {                                               \
    return hipscen::atomics::apply<Which>(cell, operand, 1);                                       \
  }
#define HIPSCEN_NATIVE_INTEGER(Cell)                                                               \
  HIPSCEN_NATIVE(Add, Cell)                                                                        \
  HIPSCEN_NATIVE(Sub, Cell)                                                                        \
  HIPSCEN_NATIVE(Exch, Cell)                                                                       \
  HIPSCEN_NATIVE(Min, Cell)                                                                        \
  HIPSCEN_NATIVE(Max, Cell)                                                                        \
  HIPSCEN_NATIVE(And, Cell)                                                                        \
  HIPSCEN_NATIVE(Or, Cell)                                                                         \
  HIPSCEN_NATIVE(Xor, Cell)                                                                        \
  template <int Scope = 1> Cell atomicCAS(Cell *cell, Cell expected, Cell desired) {               \
    return hipscen::atomics::swap_if(cell, expected, desired, Scope);                              \
  }

HIPSCEN_NATIVE_INTEGER(int)
HIPSCEN_NATIVE_INTEGER(unsigned)
HIPSCEN_NATIVE_INTEGER(unsigned long long)
HIPSCEN_NATIVE(Min, long long)
HIPSCEN_NATIVE(Max, long long)
HIPSCEN_NATIVE(Add, float)
HIPSCEN_NATIVE(Add, double)
HIPSCEN_NATIVE(Exch, float)

#undef HIPSCEN_NATIVE_INTEGER
#undef HIPSCEN_NATIVE
#undef HIPSCEN_SCOPE
#undef HIPSCEN_NUMBERS
#undef HIPSCEN_COUNTER
#undef HIPSCEN_ATOMIC

// A block's threads share one host thread, so only the compiler could reorder what they see.
static inline void __threadfence_block() {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  hipscen::fence(0);
}
static inline void __threadfence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  hipscen::fence(1);
}
static inline void __threadfence_system() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  hipscen::fence(2);
}
