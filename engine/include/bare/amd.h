// What bare/language.h needs from an AMD GPU, for a clang that has none of ROCm's headers.

#define __HIP_PLATFORM_AMD__ 1

// These are declared before the standard headers, so that `std::printf` and `std::abort` find them.
extern "C" __attribute__((device)) int printf(const char *, ...);
__attribute__((device, noreturn)) inline void abort() { __builtin_trap(); }

// This header of clang's has the qualifiers and the maths.
#include <__clang_hip_runtime_wrapper.h>

#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))

#define HIPSCEN_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define HIPSCEN_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define HIPSCEN_BLOCK_SIZE(axis) unsigned(__builtin_amdgcn_workgroup_size_##axis())
#define HIPSCEN_GRID_SIZE(axis) (__builtin_amdgcn_grid_size_##axis() / HIPSCEN_BLOCK_SIZE(axis))

#define warpSize int(__builtin_amdgcn_wavefrontsize())

__device__ inline void __threadfence_block() {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
__device__ inline void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__device__ inline void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__device__ inline void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__device__ inline long long clock64() { return (long long)__builtin_readcyclecounter(); }

__device__ inline unsigned long long __ballot(int vote) {
  return __builtin_amdgcn_ballot_w64(vote);
}
__device__ inline int __any(int vote) { return __ballot(vote) != 0; }
__device__ inline int __all(int vote) { return __ballot(!vote) == 0; }

__device__ inline int hipscen_lane() {
  return int(__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)));
}
__device__ inline unsigned __lane_id() { return hipscen_lane(); }
__device__ inline int hipscen_word_of_lane(int word, int lane, unsigned) {
  return __builtin_amdgcn_ds_bpermute(lane * 4, word);
}

#define __shfl(...) __shfl_sync(0, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0, __VA_ARGS__)

// With no device libraries there is no way to print, and a failed assertion only traps.
__device__ inline void __assert_fail([[maybe_unused]] const char *condition,
                                     [[maybe_unused]] const char *file,
                                     [[maybe_unused]] unsigned line,
                                     [[maybe_unused]] const char *function) {
#if HIPSCEN_DEVICE_LIBRARIES
  printf("%s:%u: %s: Device-side assertion `%s' failed.\n", file, line, function, condition);
#endif
  __builtin_trap();
}
