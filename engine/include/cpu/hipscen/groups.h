// The CPU device's cooperative groups for a whole block and a whole grid.
#pragma once

#include <hipscen/warps.h>

namespace cooperative_groups {

// The base of every group. `kind_` says how its threads wait for each other.
class thread_group {
public:
  unsigned long long size() const { return count_; }
  unsigned long long num_threads() const { return count_; }
  unsigned long long thread_rank() const { return rank_; }
  bool is_valid() const { return kind_ != hipscen::Kind::grid_sync || hipscen::is_cooperative; }

  void sync() const {
    if (kind_ == hipscen::Kind::meet)
      __syncwarp(lanes_);
    else
      hipscen::wait(kind_);
  }

protected:
  thread_group(hipscen::Kind kind, unsigned long long count, unsigned long long rank,
               uint64_t lanes = 0)
      : kind_(kind), count_(count), rank_(rank), lanes_(lanes) {}

  hipscen::Kind kind_;
  unsigned long long count_, rank_;
  // The mask of the group's lanes, if it lies within one warp.
  uint64_t lanes_;

  friend class coalesced_group;
};

class thread_block : public thread_group {
public:
  static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned num_threads() { return size(); }
  static unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
  static void sync() { __syncthreads(); }

private:
  thread_block() : thread_group(hipscen::Kind::barrier, size(), thread_rank()) {}
  friend thread_block this_thread_block();
};

class grid_group : public thread_group {
public:
  static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static unsigned long long size() { return num_blocks() * thread_block::size(); }
  static unsigned long long num_threads() { return size(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static dim3 block_index() { return blockIdx; }
  static dim3 group_dim() { return gridDim; }
  static dim3 dim_blocks() { return gridDim; }

private:
  grid_group() : thread_group(hipscen::Kind::grid_sync, size(), thread_rank()) {}
  friend grid_group this_grid();
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

template <class Group> void sync(const Group &group) { group.sync(); }
template <class Group> void synchronize(const Group &group) { group.sync(); }
template <class Group> auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group &group) { return group.size(); }

} // namespace cooperative_groups
