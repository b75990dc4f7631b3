// CUB's block collectives for the CPU device. The chosen algorithm affects only loads and stores.
#pragma once

#include <hipscen/cub/operators.h>

namespace hipscen {

// The base of each collective, with shared storage for `Cells` values that are never constructed.
template <class Value, int Cells> class Collective {
public:
  struct TempStorage {
    alignas(Value) unsigned char bytes[Cells * sizeof(Value)];
  };

  Collective() : Collective(own_storage()) {}
  explicit Collective(TempStorage &storage) : cells(reinterpret_cast<Value *>(storage.bytes)) {}

protected:
  Value *const cells;
  const int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;

private:
  static TempStorage &own_storage() {
    static __shared__ TempStorage storage;
    return storage;
  }
};

template <class Value, int Count, class Op> Value fold(const Value (&items)[Count], Op combine) {
  Value folded = items[0];
  for (int item = 1; item < Count; ++item)
    folded = combine(folded, items[item]);
  return folded;
}

} // namespace hipscen

namespace cub {

enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1,
          int = 0>
struct BlockReduce : hipscen::Collective<T, X * Y * Z> {
  static constexpr int threads = X * Y * Z;
  using hipscen::Collective<T, threads>::Collective;

  template <class Op> T Reduce(T value, Op combine, int valid = threads) {
    T *const cells = this->cells;
    cells[this->rank] = value;
    __syncthreads();
    if (this->rank != 0)
      return hipscen::undefined(value);
    const int count = valid < threads ? valid : threads;
    for (int gap = 1; gap < count; gap *= 2)
      for (int left = 0; left + gap < count; left += 2 * gap)
        cells[left] = combine(cells[left], cells[left + gap]);
    return cells[0];
  }

  template <int Count, class Op> T Reduce(T (&items)[Count], Op combine) {
    return Reduce(hipscen::fold(items, combine), combine);
  }

  T Sum(T value, int valid = threads) { return Reduce(value, cub::Sum(), valid); }
  template <int Count> T Sum(T (&items)[Count]) { return Reduce(items, cub::Sum()); }
};

// An optional last argument receives the block's total, or is a callback that returns a prefix.
template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0>
struct BlockScan : hipscen::Collective<T, X * Y * Z + 1> {
  static constexpr int threads = X * Y * Z;
  using hipscen::Collective<T, threads + 1>::Collective;

  template <class In, class Out, class Op, class... Last>
  void InclusiveScan(const In &in, Out &out, Op combine, Last &...last) {
    scan<true>(in, out, nullptr, combine, last...);
  }

  template <class In, class Out, class Op, class... Total>
  auto ExclusiveScan(const In &in, Out &out, T initial, Op combine, Total &...total)
      -> decltype(void(combine(initial, initial))) {
    scan<false>(in, out, &initial, combine, total...);
  }

  template <class In, class Out, class Op, class... Last>
  auto ExclusiveScan(const In &in, Out &out, Op combine, Last &...last)
      -> decltype(void(combine(T(), T()))) {
    scan<false>(in, out, nullptr, combine, last...);
  }

  template <class In, class Out, class... Last>
  void InclusiveSum(const In &in, Out &out, Last &...last) {
    InclusiveScan(in, out, cub::Sum(), last...);
  }

  template <class In, class Out, class... Last>
  void ExclusiveSum(const In &in, Out &out, Last &...last) {
    ExclusiveScan(in, out, T(), cub::Sum(), last...);
  }

private:
  // Each returns the value that comes before the block's first item, or null if there is none.
  const T *prefix(const T *initial) { return initial; }

  const T *prefix(const T *initial, T &total) {
    total = this->cells[threads - 1];
    return initial;
  }

  template <class Callback> const T *prefix(const T *, Callback &callback) {
    if (this->rank < warpSize) {
      const T given = callback(this->cells[threads - 1]);
      if (this->rank == 0)
        this->cells[threads] = given;
    }
    __syncthreads();
    return &this->cells[threads];
  }

  template <bool IsInclusive, class Op, class... Last>
  void scan(T in, T &out, const T *initial, Op combine, Last &...last) {
    T items[] = {in};
    scan<IsInclusive>(items, items, initial, combine, last...);
    out = items[0];
  }

  template <bool IsInclusive, int Count, class Op, class... Last>
  void scan(const T (&in)[Count], T (&out)[Count], const T *initial, Op combine, Last &...last) {
    T *const cells = this->cells;
    const int rank = this->rank;
    cells[rank] = hipscen::fold(in, combine);
    __syncthreads();
    for (int other = 1; rank == 0 && other < threads; ++other)
      cells[other] = combine(cells[other - 1], cells[other]);
    __syncthreads();
    initial = prefix(initial, last...);
    T sum = initial ? *initial : hipscen::undefined(in[0]);
    if (rank > 0)
      sum = initial ? T(combine(sum, cells[rank - 1])) : cells[rank - 1];
    for (int item = 0; item < Count; ++item) {
      const T next = initial || rank > 0 || item > 0 ? T(combine(sum, in[item])) : in[item];
      out[item] = IsInclusive ? next : sum;
      sum = next;
    }
  }
};

template <class T, int X, int Count, BlockLoadAlgorithm Way = BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockLoad : hipscen::Collective<char, 1> {
  using Collective::Collective;

  template <class From> void Load(From from, T (&items)[Count], int valid = X * Y * Z * Count) {
    for (int item = 0; item < Count; ++item) {
      const int at = Way == BLOCK_LOAD_STRIPED ? item * X * Y * Z + rank : rank * Count + item;
      if (at < valid)
        items[item] = from[at];
    }
    if (Way >= BLOCK_LOAD_TRANSPOSE && Way != BLOCK_LOAD_WARP_TRANSPOSE)
      __syncthreads();
  }

  template <class From, class Default>
  void Load(From from, T (&items)[Count], int valid, Default otherwise) {
    for (T &item : items)
      item = otherwise;
    Load(from, items, valid);
  }
};

template <class T, int X, int Count, BlockStoreAlgorithm Way = BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockStore : hipscen::Collective<char, 1> {
  using Collective::Collective;

  template <class To> void Store(To to, T (&items)[Count], int valid = X * Y * Z * Count) {
    if (Way >= BLOCK_STORE_TRANSPOSE && Way != BLOCK_STORE_WARP_TRANSPOSE)
      __syncthreads();
    for (int item = 0; item < Count; ++item) {
      const int at = Way == BLOCK_STORE_STRIPED ? item * X * Y * Z + rank : rank * Count + item;
      if (at < valid)
        to[at] = items[item];
    }
  }
};

} // namespace cub
