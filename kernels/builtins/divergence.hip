// Warp operations without masks, which are among the lanes that run together.
#include "lanes.h"

__device__ __noinline__ Lanes company() { return __ballot(1); }

__device__ __noinline__ Lanes company_unless(bool leaves) {
  if (leaves)
    return 0;
  return __ballot(1);
}

__global__ void branch(Lanes *out) {
  Rows rows(out);
  const int lane = __lane_id(), rank = own_rank();
  if (lane % 3 == 0)
    rows.put(__ballot(1));
  else
    rows.put(~Lanes(__activemask()));
  rows.put(__ballot(1));

  if (lane % 3 == 0)
    rows.put(company());
  else
    rows.put(~company());
  rows.put(company_unless(lane % 3 == 0));

  int moved = -1;
  if (lane % 2 == 1)
    moved = __shfl_xor(rank, 2) + 1000 * __shfl(rank, 3, 8);
  __syncthreads();
  if (lane % 4 < 2)
    moved += 1000000 * (__shfl_down(rank, 1, 2) + __shfl_up(rank, 4));
  rows.put(moved);

  if (lane % 3 == 0) {
    int all_same;
    rows.put(__match_any(lane % 2));
    rows.put(__match_all(lane % 3, &all_same));
    rows.put(all_same + 2 * __all(lane % 3 == 0) + 4 * __any(lane == 1) + 8 * __any(lane == 3));
  } else {
    rows.put(0), rows.put(0), rows.put(0);
  }

  if (lane % 5 == 0)
    return;
  rows.put(__ballot(1));
}

// Each adds up its ballots. `turns` is 3, which the compiler must not know.
__global__ void loop(Lanes *out, int turns) {
  Rows rows(out);
  const int lane = __lane_id();
  Lanes total = 0;
  for (int turn = 0; turn < lane % (turns + 1); ++turn)
    total += __ballot(1);
  rows.put(total);
  rows.put(__ballot(1));

  // All lanes get to the same line, but in different turns.
  total = 0;
  for (int turn = 0; turn < turns; ++turn)
    if (turn == lane % turns)
      total += __ballot(1);
  rows.put(total);

  total = 0;
  int turn = 0;
  while (true) {
    if (turn++ == turns)
      break;
    if (turn - 1 == lane % turns)
      continue;
    total += __ballot(1);
  }
  rows.put(total);

  // Lanes leave the inner loop at different times, and meet after it.
  total = 0, turn = 0;
  int inner = lane;
  do {
    do
      ++inner;
    while (inner % turns != 0);
    total += __ballot(1);
  } while (++turn < turns);
  rows.put(total + inner);

  int rounds = 0;
  for (int left = lane; __any(left > 0); left /= 2)
    ++rounds;
  rows.put(rounds);
}
