#include "rows.h"

constexpr int order = __ATOMIC_ACQ_REL, scope = __HIP_MEMORY_SCOPE_AGENT;

// Four rows: the scopes of the block, the device and the system, and then HIP's ordered form.
#define EACH_FORM(name, ordered)                                                                   \
  put(name##_block(cell.next(), operand));                                                         \
  put(name(cell.next(), operand));                                                                 \
  put(name##_system(cell.next(), operand));                                                        \
  put(ordered(cell.next(), operand, order, scope))

// Each call has a cell of its own, and its result goes in the same place of `olds`.
template <class Cell, bool IsInteger>
__device__ void apply_each(void *cells, void *olds, const void *operands) {
  const Cell operand = mine<Cell>(operands), replacement = 77;
  Rows<Cell> cell(cells), put(olds);
  EACH_FORM(atomicAdd, __hip_atomic_fetch_add);
  EACH_FORM(atomicSub, __hip_atomic_fetch_sub);
  EACH_FORM(atomicExch, __hip_atomic_exchange);
  EACH_FORM(atomicMin, __hip_atomic_fetch_min);
  EACH_FORM(atomicMax, __hip_atomic_fetch_max);

  put(atomicCAS_block(cell.next(), operand, replacement));
  put(atomicCAS(cell.next(), operand, replacement));
  put(atomicCAS_system(cell.next(), operand, replacement));
  Cell seen = operand;
  __hip_atomic_compare_exchange_strong(cell.next(), &seen, replacement, order, __ATOMIC_RELAXED,
                                       scope);
  put(seen);

  if constexpr (IsInteger) {
    EACH_FORM(atomicAnd, __hip_atomic_fetch_and);
    EACH_FORM(atomicOr, __hip_atomic_fetch_or);
    EACH_FORM(atomicXor, __hip_atomic_fetch_xor);
  } else {
    put(safeAtomicAdd(cell.next(), operand));
    put(unsafeAtomicAdd(cell.next(), operand));
    put(safeAtomicMin(cell.next(), operand));
    put(unsafeAtomicMin(cell.next(), operand));
    put(safeAtomicMax(cell.next(), operand));
    put(unsafeAtomicMax(cell.next(), operand));
  }
}

__global__ void apply(void *cells, void *olds, const void *operands, int type) {
  switch (type) {
  case 0:
    return apply_each<int, true>(cells, olds, operands);
  case 1:
    return apply_each<unsigned, true>(cells, olds, operands);
  case 2:
    return apply_each<unsigned long, true>(cells, olds, operands);
  case 3:
    return apply_each<unsigned long long, true>(cells, olds, operands);
  case 4:
    return apply_each<float, false>(cells, olds, operands);
  default:
    return apply_each<double, false>(cells, olds, operands);
  }
}
