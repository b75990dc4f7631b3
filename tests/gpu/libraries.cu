// CUB and Thrust in a kernel. Each result goes in its own row of `out`.
#include <cub/cub.cuh>
#include <thrust/tuple.h>

constexpr int threads = 64;

// An operator that is not commutative, so the result shows the order of the operands.
struct Later {
  __device__ int operator()(int, int later) const { return later; }
};

struct Carry {
  int sum;
  __device__ int operator()(int total) { return (sum += total) - total; }
};

__global__ void collectives(int (*out)[threads], const int *in) {
  typedef cub::BlockReduce<int, threads> BlockSum;
  using Scan = cub::BlockScan<int, threads>;
  using Run = cub::WarpReduce<int, 16>;
  using RunScan = cub::WarpScan<int, 16>;
  __shared__ BlockSum::TempStorage reduce[3];
  __shared__ Scan::TempStorage scan[6];
  __shared__ Run::TempStorage run[threads / 16];
  __shared__ RunScan::TempStorage run_scan[threads / 16];
  const int t = threadIdx.x, own = in[t];
  int pair[2], total, value;
  cub::BlockLoad<int, threads, 2, cub::BLOCK_LOAD_TRANSPOSE>().Load(in, pair, 100, 0);

  const int sums[] = {BlockSum(reduce[0]).Sum(own, 10), BlockSum(reduce[1]).Sum(pair),
                      BlockSum(reduce[2]).Reduce(own, Later())};
  if (t == 0)
    for (int i = 0; i < threads; ++i)
      out[0][i] = sums[i % 3];

  Scan(scan[0]).InclusiveSum(own, out[1][t]);
  Scan(scan[1]).ExclusiveSum(own, value, total);
  out[2][t] = value + 10000 * total;
  Scan(scan[2]).ExclusiveScan(own, out[3][t], -7, Later());
  Carry carry{5};
  Scan(scan[3]).ExclusiveSum(own, value, carry);
  Scan(scan[4]).InclusiveSum(own, out[4][t], carry);
  out[5][t] = value;
  Scan(scan[5]).ExclusiveSum(pair, pair);
  cub::BlockStore<int, threads, 2, cub::BLOCK_STORE_STRIPED>().Store(out[6], pair);

  value = Run(run[t / 16]).Sum(own, 3);
  out[8][t] = t % 16 == 0 ? value : 0;
  RunScan(run_scan[t / 16]).ExclusiveSum(own, value, total);
  out[9][t] = value + 10000 * total;
  thrust::tie(value, total) = thrust::make_tuple(own, 2);
  out[10][t] = thrust::get<1>(thrust::make_tuple(0, value * total));
}
