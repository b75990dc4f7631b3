// Atomics and fences. Every scope is the whole system.
#pragma once

inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __threadfence_system(); }
inline void __threadfence_block() { __threadfence_system(); }

namespace stand_in {

// Keeps an operand out of deduction, so that it converts to what the address points to.
template <class Type> struct Identity {
  using type = Type;
};
template <class Type> using Operand = typename Identity<Type>::type;

template <class Type, class Change> Type update(Type *address, Change change) {
  Type old, replacement;
  __atomic_load(address, &old, __ATOMIC_SEQ_CST);
  do
    replacement = change(old);
  while (!__atomic_compare_exchange(address, &old, &replacement, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST));
  return old;
}

} // namespace stand_in

#define STAND_IN_ATOMIC(name, replacement)                                                         \
  template <class Type> Type name(Type *address, stand_in::Operand<Type> value) {                  \
    return stand_in::update(address, [=](Type old) -> Type { return replacement; });               \
  }                                                                                                \
  template <class Type> Type name##_system(Type *address, stand_in::Operand<Type> value) {         \
    return name(address, value);                                                                   \
  }
STAND_IN_ATOMIC(atomicAdd, old + value)
STAND_IN_ATOMIC(atomicSub, old - value)
STAND_IN_ATOMIC(atomicExch, value)
STAND_IN_ATOMIC(atomicMin, value < old ? value : old)
STAND_IN_ATOMIC(atomicMax, value > old ? value : old)
STAND_IN_ATOMIC(atomicAnd, (old & value))
STAND_IN_ATOMIC(atomicOr, old | value)
STAND_IN_ATOMIC(atomicXor, old ^ value)
STAND_IN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
STAND_IN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef STAND_IN_ATOMIC

template <class Type>
Type atomicCAS(Type *address, stand_in::Operand<Type> expected, stand_in::Operand<Type> value) {
  return stand_in::update(address, [=](Type old) { return old == expected ? value : old; });
}

template <class Type>
Type atomicCAS_system(Type *address, stand_in::Operand<Type> expected,
                      stand_in::Operand<Type> value) {
  return atomicCAS(address, expected, value);
}
