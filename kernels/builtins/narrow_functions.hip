#include "narrow.h"

#define MATHS(name) h##name(a), h2##name(p)

__global__ void maths(const One *as, One *results) {
  const One a = as[column()];
  const Two p = pair_from(as);
  put(results, MATHS(ceil), MATHS(floor), MATHS(rint), MATHS(trunc), MATHS(rcp), MATHS(sqrt));
  put(results, MATHS(rsqrt), MATHS(exp), MATHS(exp2), MATHS(exp10), MATHS(log), MATHS(log2));
  put(results, MATHS(log10), MATHS(sin), MATHS(cos), MATHS(tanh), MATHS(tanh_approx));
}

#define SHUFFLED(value, part)                                                                      \
  __shfl(value, 2, 4) part, __shfl_up(value, 1, 4) part, __shfl_down(value, 1, 4) part,            \
      __shfl_xor(value, 1) part

// Moves values unchanged: between lanes, through each kind of load and store, and within pairs.
__global__ void moves(const One *as, const Two *pairs, One *shuffled, One *same) {
  const One a = as[column()], b = as[mirror()];
  const Two p = pair_from(as), swapped(b, a);
  put(shuffled, SHUFFLED(a, ), SHUFFLED(swapped, .y));
  One stored;
  __stwb(same + column(), a);
  stored = same[column()];
  put(same, stored, __ldg(as + column()), __ldcg(as + column()), __ldcv(as + column()));
  const Two loaded = __ldg(pairs + column() / 2);
  put(same, column() % 2 ? loaded.y : loaded.x);
  put(same, NAMED(make_, 2)(a, b), NAMED(__halves2, 2)(a, b), __lowhigh2highlow(swapped));
  put(same, NAMED(__lows2, 2)(p, swapped), NAMED(__highs2, 2)(swapped, p));
  put(same, NAMED(__low2, )(p), NAMED(__high2, )(swapped), BOTH_HALVES(a).x, BOTH_HALVES(a).y);
  put(same, NAMED(__low2, 2)(p).y, NAMED(__high2, 2)(swapped).x);
  const RawOne raw = a;
  const RawTwo raw_pair = p;
  stored = raw;
  put(same, One(raw), stored, Two(raw_pair));
}

__global__ void contend(One *cells, Two *pairs, One *tickets) {
  tickets[column()] = atomicAdd(&cells[1], One(1.0f));
  unsafeAtomicAdd(&cells[2], One(-0.5f));
  atomicAdd(&pairs[0], Two(One(1.0f), One(2.0f)));
  unsafeAtomicAdd(&pairs[1], Two(One(-1.0f), One(0.25f)));
}
