// Accesses that are out of bounds, misaligned, or through a wild or freed pointer.
#include "trial.h"

TRIAL(read_past_buffer) {
  out[i] = in[i + bug]; // <- out_of_bounds: read of `source[256]`
}

TRIAL(write_before_buffer) {
  out[i - bug] = 1; // <- out_of_bounds: write of `out[-1]`
}

TRIAL(write_far_past_buffer) {
  out[i + bug * (i == 3) * 100000] = 1; // <- out_of_bounds: `out[100003]`
}

TRIAL(atomic_past_buffer) {
  atomicAdd(&out[i + bug], 1); // <- out_of_bounds: atomic access of `out[256]`
}

TRIAL(byte_past_buffer) {
  if (i == 0)
    out[0] = reinterpret_cast<char *>(in)[4 * total - 1 + bug]; // <- out_of_bounds: `source[256]`
}

TRIAL(memcpy_past_buffer) {
  if (i == 0)
    memcpy(out + total - 4, in, 16 + bug); // <- out_of_bounds: write of `out[256]`
}

TRIAL(memset_past_buffer) {
  if (i == 0)
    memset(out + 1, 0, 4 * (total - 1 + bug)); // <- out_of_bounds: write of `out[256]`
}

__device__ int value_of(Tagged item) { return item.value; }

TRIAL(struct_past_buffer) {
  if (i < total / 2)
    out[i] = value_of(reinterpret_cast<Tagged *>(in)[i + bug]); // <- out_of_bounds: `source[256]`
}

__device__ int counts[8], neighbours[8];

TRIAL(past_device_variable) {
  int *slots = counts;
  if (i < 8 + bug)
    slots[i] = neighbours[0]; // <- out_of_bounds: write of `counts[8]`
}

__constant__ int weights[4] = {1, 2, 3, 4};

TRIAL(past_constant) {
  out[i] = weights[i % (4 + bug)]; // <- out_of_bounds: `weights[4]`
}

TRIAL(past_shared_array) {
  __shared__ int first[width], second[width];
  int *slot = first + t;
  second[t] = 1;
  slot[bug] = 2; // <- out_of_bounds: write of shared `first[128]`
  __syncthreads();
  out[i] = first[1] + second[0];
}

TRIAL(past_shared_row) {
  __shared__ int tile[9][16];
  tile[t / 16][t % 16 + bug] = t; // <- out_of_bounds: index 16 into shared `tile`
  __syncthreads();
  out[i] = tile[0][1];
}

TRIAL(past_dynamic_shared) {
  dynamic_words()[t + bug] = t; // <- out_of_bounds: byte 512 of dynamic shared memory
}

TRIAL(past_local_array) {
  int digits[4] = {};
  digits[in[4] - 1 + bug] = 1; // <- out_of_bounds: index 4 into local `digits`
  out[i] = digits[t % 4];
}

__device__ void count_up(int *slots, int count) {
  for (int k = 0; k < count; ++k)
    slots[k] = k; // <- out_of_bounds: write of local `steps[6]`
}
TRIAL(past_local_by_pointer) {
  int steps[6];
  count_up(steps, in[6] + bug);
  out[i] = steps[t % 6];
}

TRIAL(past_heap_block) {
  if (t == 0) {
    int *block = static_cast<int *>(malloc(12));
    block[2 + bug] = 1; // <- out_of_bounds: byte 12 of the heap block
    free(block);
  }
}

TRIAL(null_pointer) {
  int *target = bug ? reinterpret_cast<int *>(size_t(in[0])) : out;
  target[i] = 1; // <- wild_pointer: null pointer
}

TRIAL(truncated_pointer) {
  const size_t address = reinterpret_cast<size_t>(in);
  int *source = reinterpret_cast<int *>(bug ? unsigned(address) | 1 << 20 : address);
  out[i] = source[i]; // <- wild_pointer: read through a wild pointer
}

// `in` is a buffer that the spec frees, if it has the bug.
TRIAL(freed_buffer) {
  out[i] = in[i]; // <- use_after_free: read of `gone[
}

TRIAL(freed_heap_block) {
  if (t == 0) {
    int *block = new int(1);
    if (bug)
      delete block;  // <-
    out[i] = *block; // <- use_after_free: byte 0 of the heap block
  }
}

TRIAL(double_free) {
  if (i == 0) {
    void *block = malloc(8);
    free(block); // <-
    if (bug)
      free(block); // <- invalid_free: double free
  }
}

TRIAL(inner_free) {
  if (i == 0)
    free(static_cast<char *>(malloc(64)) + 16 * bug); // <- invalid_free: byte 16 of the heap block
}

TRIAL(misaligned_int) {
  out[i] = *reinterpret_cast<int *>(reinterpret_cast<char *>(in) + 4 - bug); // <- misaligned: of 4
}

TRIAL(misaligned_vector) {
  const int4 four = *reinterpret_cast<int4 *>(in + 4 + bug); // <- misaligned: `source[5]`
  out[i] = four.x + four.y + four.z + four.w;
}

TRIAL(misaligned_shared_vector) {
  __shared__ __align__(8) float pairs[2 * width + 2];
  *reinterpret_cast<float2 *>(pairs + 2 * t + bug) = make_float2(t, i); // <- misaligned: `pairs[1]`
  __syncthreads();
  out[i] = pairs[t + 1];
}

TRIAL(misaligned_atomic) {
  atomicAdd(reinterpret_cast<unsigned long long *>(out + 2 + bug), 1ull); // <- misaligned: of 8
}
