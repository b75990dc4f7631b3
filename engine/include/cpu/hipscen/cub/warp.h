// CUB's WarpReduce and WarpScan for the CPU device, over each group of `Lanes` consecutive lanes.
#pragma once

#include <hipscen/cub/operators.h>

namespace hipscen {

template <int Lanes> struct LaneRun {
  static_assert(0 < Lanes && Lanes <= warpSize, "this needs wider warps: see `--warp-size`");

  static int rank() { return __lane_id() % Lanes; }

  template <class Value> static Value from(int other, Value value) {
    const int first = __lane_id() - rank();
    return __shfl_sync(~0ull >> (64 - Lanes) << first, value, first + other);
  }
};

} // namespace hipscen

namespace cub {

template <class T, int Lanes = warpSize, int = 0> class WarpReduce {
  using Run = hipscen::LaneRun<Lanes>;

public:
  struct TempStorage {};
  explicit WarpReduce(TempStorage &) {}

  template <class Op> T Reduce(T value, Op combine, int valid = Lanes) {
    const int rank = Run::rank();
    for (int gap = 1; gap < Lanes; gap *= 2) {
      const bool has_other = rank + gap < valid && rank + gap < Lanes;
      const T other = Run::from(has_other ? rank + gap : rank, value);
      if (has_other)
        value = combine(value, other);
    }
    return rank == 0 ? value : hipscen::undefined(value);
  }

  T Sum(T value, int valid = Lanes) { return Reduce(value, cub::Sum(), valid); }
};

template <class T, int Lanes = warpSize, int = 0> class WarpScan {
  using Run = hipscen::LaneRun<Lanes>;

public:
  struct TempStorage {};
  explicit WarpScan(TempStorage &) {}

  T Broadcast(T value, unsigned source) { return Run::from(source, value); }

  template <class Op> void InclusiveScan(T value, T &out, Op combine) {
    const int rank = Run::rank();
    for (int gap = 1; gap < Lanes; gap *= 2) {
      const T other = Run::from(rank < gap ? rank : rank - gap, value);
      if (rank >= gap)
        value = combine(other, value);
    }
    out = value;
  }

  template <class Op> void InclusiveScan(T value, T &out, Op combine, T &total) {
    InclusiveScan(value, out, combine);
    total = Broadcast(out, Lanes - 1);
  }

  template <class Op> void ExclusiveScan(T value, T &out, T initial, Op combine, T &total) {
    const int rank = Run::rank();
    InclusiveScan(value, value, combine, total);
    const T before = Run::from(rank == 0 ? 0 : rank - 1, value);
    out = rank == 0 ? initial : T(combine(initial, before));
  }

  template <class Op> void ExclusiveScan(T value, T &out, T initial, Op combine) {
    T total;
    ExclusiveScan(value, out, initial, combine, total);
  }

  template <class... Total> void InclusiveSum(T value, T &out, Total &...total) {
    InclusiveScan(value, out, cub::Sum(), total...);
  }

  template <class... Total> void ExclusiveSum(T value, T &out, Total &...total) {
    ExclusiveScan(value, out, T(), cub::Sum(), total...);
  }
};

} // namespace cub
