// Implements HIP's `__hip_atomic_*` for other compilers, as relaxed atomics between fences. Each
// backend must define `atomics::load` and `atomics::store` before it includes this.

#ifndef __ATOMIC_RELAXED
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#endif

#ifndef __HIP_MEMORY_SCOPE_SYSTEM
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#endif

namespace hipscen {
namespace ordered {

// A guard that fences before an atomic for a release, and after it for an acquire.
struct Fences {
  int order;
  // 0 for the block, 1 for the device and 2 for the system.
  int reach;

  __device__ Fences(int memory_order, int scope)
      : order(memory_order),
        reach(scope > __HIP_MEMORY_SCOPE_WORKGROUP ? scope - __HIP_MEMORY_SCOPE_WORKGROUP : 0) {
    if (order >= __ATOMIC_RELEASE)
      pass();
  }
  __device__ ~Fences() {
    if (order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE)
      pass();
  }
  __device__ void pass() const {
    reach == 0 ? __threadfence_block() : reach == 1 ? __threadfence() : __threadfence_system();
  }
};

template <class Cell> __device__ inline Cell load(const volatile Cell *cell, int order, int scope) {
  const Fences fences(order, scope);
  return atomics::load(cell, fences.reach);
}

template <class Cell>
__device__ inline void store(volatile Cell *cell, scalar::Same<Cell> stored, int order, int scope) {
  const Fences fences(order, scope);
  atomics::store(cell, stored, fences.reach);
}

#define HIPSCEN_IN_REACH(atomic, ...)                                                              \
  (fences.reach == 0   ? atomic##_block(const_cast<Cell *>(cell), __VA_ARGS__)                     \
   : fences.reach == 1 ? atomic(const_cast<Cell *>(cell), __VA_ARGS__)                             \
                       : atomic##_system(const_cast<Cell *>(cell), __VA_ARGS__))

#define HIPSCEN_ORDERED(name, atomic)                                                              \
  template <class Cell>                                                                            \
  __device__ inline Cell name(volatile Cell *cell, scalar::Same<Cell> operand, int order,          \
                              int scope) {                                                         \
    const Fences fences(order, scope);                                                             \
    return HIPSCEN_IN_REACH(atomic, operand);                                                      \
  }

HIPSCEN_ORDERED(exchange, atomicExch)
HIPSCEN_ORDERED(fetch_add, atomicAdd)
HIPSCEN_ORDERED(fetch_sub, atomicSub)
HIPSCEN_ORDERED(fetch_and, atomicAnd)
HIPSCEN_ORDERED(fetch_or, atomicOr)
HIPSCEN_ORDERED(fetch_xor, atomicXor)
HIPSCEN_ORDERED(fetch_min, atomicMin)
HIPSCEN_ORDERED(fetch_max, atomicMax)

template <class Cell>
__device__ inline bool compare_exchange(volatile Cell *cell, Cell *expected,
                                        scalar::Same<Cell> desired, int order, int failure_order,
                                        int scope) {
  Fences fences(failure_order == __ATOMIC_SEQ_CST ? failure_order : order, scope);
  const Cell old = HIPSCEN_IN_REACH(atomicCAS, *expected, desired);
  if (scalar::bits_of(old) == scalar::bits_of(*expected))
    return true;
  *expected = old;
  fences.order = failure_order;
  return false;
}

#undef HIPSCEN_ORDERED
#undef HIPSCEN_IN_REACH

} // namespace ordered
} // namespace hipscen

// Macros, since clang has these names built in on every target.
#define __hip_atomic_load hipscen::ordered::load
#define __hip_atomic_store hipscen::ordered::store
#define __hip_atomic_exchange hipscen::ordered::exchange
#define __hip_atomic_fetch_add hipscen::ordered::fetch_add
#define __hip_atomic_fetch_sub hipscen::ordered::fetch_sub
#define __hip_atomic_fetch_and hipscen::ordered::fetch_and
#define __hip_atomic_fetch_or hipscen::ordered::fetch_or
#define __hip_atomic_fetch_xor hipscen::ordered::fetch_xor
#define __hip_atomic_fetch_min hipscen::ordered::fetch_min
#define __hip_atomic_fetch_max hipscen::ordered::fetch_max
#define __hip_atomic_compare_exchange_strong hipscen::ordered::compare_exchange
#define __hip_atomic_compare_exchange_weak hipscen::ordered::compare_exchange
