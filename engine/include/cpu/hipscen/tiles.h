// The CPU device's cooperative groups within one warp: tiles, coalesced threads and partitions.
#pragma once

#include <hipscen/groups.h>

namespace hipscen {

inline uint64_t lowest_lanes(unsigned count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

// The mask `lanes` with its lowest `count` set bits cleared.
inline uint64_t without_first(uint64_t lanes, unsigned count) {
  if (((lanes + (lanes & -lanes)) & lanes) == 0)
    return count < 64 ? lanes & lanes << count : 0;
  for (; count != 0; --count)
    lanes &= lanes - 1;
  return lanes;
}

} // namespace hipscen

namespace cooperative_groups {

class coalesced_group : public thread_group {
public:
  // `lanes` includes the caller, and is part number `index` of the parent's `parts`.
  explicit coalesced_group(uint64_t lanes, unsigned index = 0, unsigned parts = 1)
      : thread_group(hipscen::Kind::meet, __builtin_popcountll(lanes),
                     __builtin_popcountll(lanes & hipscen::lowest_lanes(__lane_id())), lanes),
        index_(index), parts_(parts) {}

  // The caller's part of `parent`, which is cut into runs of `count` threads.
  coalesced_group(const thread_group &parent, unsigned count)
      : coalesced_group(tile_of(parent, count), static_cast<unsigned>(parent.rank_ / count),
                        static_cast<unsigned>((parent.count_ + count - 1) / count)) {}

  unsigned size() const { return static_cast<unsigned>(count_); }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const { return static_cast<unsigned>(rank_); }
  unsigned meta_group_rank() const { return index_; }
  unsigned meta_group_size() const { return parts_; }
  hipscen::LaneBits get_mask() const { return static_cast<hipscen::LaneBits>(lanes_); }

  template <class Value> Value shfl(Value value, unsigned source) const {
    const unsigned lane = __builtin_ctzll(hipscen::without_first(lanes_, source % size()));
    return hipscen::from_lane(lanes_, value, lane);
  }
  template <class Value> Value shfl_up(Value value, unsigned gap) const {
    return shfl(value, gap <= thread_rank() ? thread_rank() - gap : thread_rank());
  }
  template <class Value> Value shfl_down(Value value, unsigned gap) const {
    return shfl(value, gap < size() - thread_rank() ? thread_rank() + gap : thread_rank());
  }

  int any(int vote) const { return __any_sync(lanes_, vote); }
  int all(int vote) const { return __all_sync(lanes_, vote); }
  hipscen::LaneBits ballot(int vote) const { return by_rank(__ballot_sync(lanes_, vote)); }

  template <class Value> hipscen::LaneBits match_any(Value value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }
  template <class Value> hipscen::LaneBits match_all(Value value, int &all_same) const {
    return by_rank(__match_all_sync(lanes_, value, &all_same));
  }

private:
  static uint64_t tile_of(const thread_group &parent, unsigned count) {
    if (count == 0 || count > warpSize || (count & (count - 1)) != 0)
      __builtin_trap();
    if (parent.kind_ != hipscen::Kind::meet)
      return hipscen::lowest_lanes(count) << (__lane_id() & -count);
    const unsigned first = static_cast<unsigned>(parent.rank_) & -count;
    const uint64_t rest = hipscen::without_first(parent.lanes_, first);
    return rest & ~hipscen::without_first(rest, count);
  }

  // Converts a mask with a bit for each lane into one with a bit for each rank in the group.
  hipscen::LaneBits by_rank(hipscen::LaneBits bits) const {
    const unsigned first = __builtin_ctzll(lanes_);
    if (lanes_ >> first == hipscen::lowest_lanes(size()))
      return bits >> first;
    hipscen::LaneBits packed = 0, next = 1;
    for (uint64_t left = lanes_; left != 0; left &= left - 1, next <<= 1)
      packed |= bits & left & -left ? next : 0;
    return packed;
  }

  unsigned index_, parts_;
};

template <unsigned Size, class Parent = void> class thread_block_tile : public coalesced_group {
  static_assert(Size <= warpSize, "the CPU device has no tile that is larger than a warp");
  static_assert(Size != 0 && (Size & (Size - 1)) == 0, "a tile's size is a power of two");

public:
  explicit thread_block_tile(const coalesced_group &lanes) : coalesced_group(lanes) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<Size, Other> &tile) : coalesced_group(tile) {}

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }

  template <class Value> Value shfl(Value value, int source) const {
    return __shfl_sync(lanes_, value, source, Size);
  }
  template <class Value> Value shfl_up(Value value, unsigned gap) const {
    return __shfl_up_sync(lanes_, value, gap, Size);
  }
  template <class Value> Value shfl_down(Value value, unsigned gap) const {
    return __shfl_down_sync(lanes_, value, gap, Size);
  }
  template <class Value> Value shfl_xor(Value value, unsigned bits) const {
    return __shfl_xor_sync(lanes_, value, bits, Size);
  }
};

inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<Size, Parent>(coalesced_group(parent, Size));
}

inline coalesced_group tiled_partition(const thread_group &parent, unsigned count) {
  return {parent, count};
}

inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

template <class Label>
coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
  return coalesced_group(__match_any_sync(parent.get_mask(), label));
}

inline coalesced_group binary_partition(const coalesced_group &parent, bool side) {
  return labeled_partition(parent, side);
}

} // namespace cooperative_groups
