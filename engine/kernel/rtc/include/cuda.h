// HIP's device language in CUDA's terms.

#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_NVIDIA__ 1

// HIP's warp functions take no mask. A shuffle waits for every lane that has not exited, and a vote
// counts the lanes that are there.
#define __shfl(...) __shfl_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)

// These are renamed whole, since the toolkit's headers use `__any` for a class too.
#define __ballot hipscen_ballot
#define __any hipscen_any
#define __all hipscen_all
__device__ inline unsigned long long __ballot(int vote) {
  return __ballot_sync(__activemask(), vote);
}
__device__ inline int __any(int vote) { return __any_sync(__activemask(), vote); }
__device__ inline int __all(int vote) { return __all_sync(__activemask(), vote); }
