// One kernel runs every trial, so that there is one module to compile.
#include <string.h>

#include "addresses.h"
#include "barriers.h"
#include "idioms.h"
#include "races.h"
#include "unwritten.h"

// `number` chooses the trial. The trials here and in trials.toml must be in the same order.
__global__ void trial(int number, int bug, int *out, int *in, int *blank, int **table) {
  const int t = threadIdx.x, i = blockIdx.x * width + t;
  // This trial is written here, since a bypassed barrier is found only in a kernel's own body.
  if (number == 0) { // TRIAL(barrier_for_some)
    if (t < 64 || !bug)
      __syncthreads(); // <- divergent_barrier: went past it
    out[i] = 1;        // <-
    return;
  }
  int next = 1;
#define TRY(name) number == next++ ? name(out, in, blank, bug, t, i) : void()
  TRY(read_past_buffer);
  TRY(write_before_buffer);
  TRY(write_far_past_buffer);
  TRY(atomic_past_buffer);
  TRY(byte_past_buffer);
  TRY(memcpy_past_buffer);
  TRY(memset_past_buffer);
  TRY(struct_past_buffer);
  TRY(past_device_variable);
  TRY(past_constant);
  TRY(past_shared_array);
  TRY(past_shared_row);
  TRY(past_dynamic_shared);
  TRY(past_local_array);
  TRY(past_local_by_pointer);
  TRY(past_heap_block);
  TRY(null_pointer);
  TRY(truncated_pointer);
  number == next++ ? freed_buffer(out, *table, blank, bug, t, i) : void();
  TRY(freed_heap_block);
  TRY(double_free);
  TRY(inner_free);
  TRY(misaligned_int);
  TRY(misaligned_vector);
  TRY(misaligned_shared_vector);
  TRY(misaligned_atomic);
  TRY(unwritten_buffer);
  TRY(unwritten_byte);
  TRY(unwritten_counter);
  TRY(unwritten_shared);
  TRY(shared_of_another_block);
  TRY(unwritten_dynamic_shared);
  TRY(unwritten_local);
  TRY(unwritten_heap);
  TRY(unwritten_through_copies);
  TRY(no_barrier_after_write);
  TRY(no_barrier_after_read);
  TRY(no_syncwarp);
  TRY(syncwarp_across_warps);
  TRY(two_writers);
  TRY(overlapping_bytes);
  TRY(cleared_late);
  TRY(read_before_atomics_end);
  TRY(global_within_block);
  TRY(lost_update);
  TRY(barrier_across_blocks);
  TRY(struct_copies);
  TRY(block_scope_atomic);
  TRY(last_block_with_no_fence);
  TRY(fence_for_block_only);
  TRY(write_after_fence);
  TRY(unlock_with_no_fence);
  TRY(no_second_grid_sync);
  TRY(barrier_in_each_branch);
  TRY(barrier_in_uneven_loop);
  TRY(barrier_by_two_calls);
  TRY(shuffle_outside_mask);
  TRY(shuffle_from_returned_lane);
  TRY(lane_outside_own_mask);
  TRY(fence_then_barrier_then_signal);
  TRY(barrier_then_fence_then_flag);
  TRY(lock_in_shared_memory);
  TRY(release_and_acquire);
  TRY(guess_then_compare_and_swap);
  TRY(volatile_reduction);
  TRY(shuffles_that_drop_what_they_miss);
  TRY(tiles);
  TRY(return_before_barrier);
  TRY(same_value_from_all);
  TRY(neighbouring_bytes);
  TRY(padding_and_whole_copies);
  TRY(rows_of_local_arrays);
  TRY(read_before_same_value);
  TRY(other_value_before_same_value);
  TRY(other_value_in_another_block);
  TRY(same_value_after_a_reset);
}
