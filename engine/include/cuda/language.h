// HIP's device language in CUDA's terms.

#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_NVIDIA__ 1

// HIP's warp functions take no mask. A vote counts the lanes that are there. So does a shuffle,
// unless some may only be late: then it waits for all. engine/kernel/warps/convergence.rs decides.
__device__ inline unsigned hipscen_shufflers() {
#ifdef HIPSCEN_LANES_RECONVERGE
  return __activemask();
#else
  asm volatile("// hipscen_whole_warp");
  return 0xffffffffu;
#endif
}
#define __shfl(...) __shfl_sync(hipscen_shufflers(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(hipscen_shufflers(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(hipscen_shufflers(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(hipscen_shufflers(), __VA_ARGS__)

// These are renamed whole, since the toolkit's headers use `__any` for a class too.
#define __ballot hipscen_ballot
#define __any hipscen_any
#define __all hipscen_all
__device__ inline unsigned long long __ballot(int vote) {
  return __ballot_sync(__activemask(), vote);
}
__device__ inline int __any(int vote) { return __any_sync(__activemask(), vote); }
__device__ inline int __all(int vote) { return __all_sync(__activemask(), vote); }
