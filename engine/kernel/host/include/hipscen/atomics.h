// Integer atomics and fences. As on a GPU, atomics are relaxed and return the old value.
#pragma once

namespace hipscen {

template <class Integer, class Update> static inline Integer update(Integer *address, Update next) {
  Integer old = __atomic_load_n(address, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(address, &old, next(old), true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
  return old;
}

} // namespace hipscen

#define HIPSCEN_FETCH(name, Integer, builtin)                                                      \
  static inline Integer name(Integer *address, Integer operand) {                                  \
    return builtin(address, operand, __ATOMIC_RELAXED);                                            \
  }

#define HIPSCEN_UPDATE(name, Integer, next)                                                        \
  static inline Integer name(Integer *address, Integer operand) {                                  \
    return hipscen::update(address, [operand](Integer old) { return next; });                      \
  }

#define HIPSCEN_ATOMICS(scope, Integer)                                                            \
  HIPSCEN_FETCH(atomicAdd##scope, Integer, __atomic_fetch_add)                                     \
  HIPSCEN_FETCH(atomicSub##scope, Integer, __atomic_fetch_sub)                                     \
  HIPSCEN_FETCH(atomicAnd##scope, Integer, __atomic_fetch_and)                                     \
  HIPSCEN_FETCH(atomicOr##scope, Integer, __atomic_fetch_or)                                       \
  HIPSCEN_FETCH(atomicXor##scope, Integer, __atomic_fetch_xor)                                     \
  HIPSCEN_FETCH(atomicExch##scope, Integer, __atomic_exchange_n)                                   \
  HIPSCEN_UPDATE(atomicMin##scope, Integer, operand < old ? operand : old)                         \
  HIPSCEN_UPDATE(atomicMax##scope, Integer, operand > old ? operand : old)                         \
  static inline Integer atomicCAS##scope(Integer *address, Integer expected, Integer desired) {    \
    __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,              \
                                __ATOMIC_RELAXED);                                                 \
    return expected;                                                                               \
  }

#define HIPSCEN_SCOPE(scope)                                                                       \
  HIPSCEN_ATOMICS(scope, int)                                                                      \
  HIPSCEN_ATOMICS(scope, unsigned)                                                                 \
  HIPSCEN_ATOMICS(scope, unsigned long)                                                            \
  HIPSCEN_ATOMICS(scope, long long)                                                                \
  HIPSCEN_ATOMICS(scope, unsigned long long)                                                       \
  HIPSCEN_UPDATE(atomicInc##scope, unsigned, old >= operand ? 0 : old + 1)                         \
  HIPSCEN_UPDATE(atomicDec##scope, unsigned, old == 0 || old > operand ? operand : old - 1)

HIPSCEN_SCOPE()
HIPSCEN_SCOPE(_system)

#undef HIPSCEN_SCOPE
#undef HIPSCEN_ATOMICS
#undef HIPSCEN_UPDATE
#undef HIPSCEN_FETCH

// A block's threads share one host thread, so only the compiler could reorder what they see.
static inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
static inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
static inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
