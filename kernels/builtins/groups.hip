#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "lanes.h"

namespace cg = cooperative_groups;

// Takes any kind of group.
__device__ int mirror(cg::thread_group group, int *slots, int value) {
  slots[group.thread_rank()] = value;
  group.sync();
  value = slots[group.size() - 1 - group.thread_rank()];
  cg::sync(group);
  return value;
}

__global__ void blocks(int *out, const int *values) {
  __shared__ int slots[256];
  Rows rows(out);
  cg::thread_block block = cg::this_thread_block();
  const int rank = block.thread_rank();
  rows.put(rank + 1000 * block.size() + 1000000 * block.thread_index().y);
  rows.put(mirror(block, slots, rank));
  rows.put(mirror(cg::tiled_partition(block, 4), slots + rank / 4 * 4, rank));
  block.sync();
  cg::memcpy_async(block, slots, values, block.size() * sizeof(int));
  cg::wait(block);
  rows.put(slots[block.size() - 1 - rank]);
}

// Odd and even tiles part ways at the end.
__global__ void tiles(int *out, const int *values) {
  Rows rows(out);
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
  const int value = values[own_rank()], rank = tile.thread_rank();
  rows.put(rank + 10 * tile.size() + 100 * tile.meta_group_rank() + 10000 * tile.meta_group_size());
  rows.put(tile.shfl(value, 11));
  rows.put(tile.shfl_up(value, 3));
  rows.put(tile.shfl_down(value, 3));
  rows.put(tile.shfl_xor(value, 5));
  rows.put(tile.ballot(value & 1));
  rows.put(tile.any(own_rank() == 9) + 2 * tile.all(own_rank() != 17));
  rows.put(tile.match_any(value & 3));
  rows.put(cg::inclusive_scan(tile, value));
  rows.put(cg::exclusive_scan(tile, value));
  if (tile.meta_group_rank() % 2 == 0)
    rows.put(cg::reduce(tile, value, cg::plus<int>()));
  else
    rows.put(cg::reduce(tile, value, cg::greater<int>()));
  const cg::coalesced_group side = cg::binary_partition(tile, value & 1);
  rows.put(side.thread_rank() + 10 * side.size());
}

__global__ void coalesced(int *out, const int *values) {
  if (__lane_id() % 3 != 1)
    return;
  Rows rows(out);
  const cg::coalesced_group group = cg::coalesced_threads();
  const int value = values[own_rank()];
  rows.put(group.thread_rank() + 100 * group.size());
  rows.put(group.shfl(value, 2));
  rows.put(group.shfl_up(value, 1));
  rows.put(group.shfl_down(value, 2));
  rows.put(group.ballot(value & 1));
  rows.put(cg::reduce(group, value, cg::less<int>()));
  rows.put(cg::inclusive_scan(group, value));
  rows.put(cg::tiled_partition(group, 4).shfl(value, 0));
}

// In each round every thread takes over the value of one in the next block.
__global__ void rotate(int *ring, int rounds) {
  __shared__ int own_block;
  const cg::grid_group grid = cg::this_grid();
  const unsigned self = grid.thread_rank();
  own_block = blockIdx.x;
  for (int round = 0; round < rounds; ++round) {
    const int taken = ring[(self + blockDim.x * blockDim.y + 1) % grid.size()];
    grid.sync();
    ring[self] = taken;
    grid.sync();
  }
  ring[self] += 1000 * own_block + 1000000 * grid.is_valid();
}
