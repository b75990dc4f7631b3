// HIP's platform macros and its warp functions with no mask, for CUDA's compilers.

#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_NVIDIA__ 1

// The mask for HIP's shuffles: the active lanes, as for votes, or the whole warp if a spinning lane
// could be late. engine/source/convergence.rs decides which, and looks for the PTX comment below.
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

// Object-like macros rename every use, since the toolkit's headers have a class `__any` too.
#define __ballot hipscen_ballot
#define __any hipscen_any
#define __all hipscen_all
__device__ inline unsigned long long __ballot(int vote) {
  return __ballot_sync(__activemask(), vote);
}
__device__ inline int __any(int vote) { return __any_sync(__activemask(), vote); }
__device__ inline int __all(int vote) { return __all_sync(__activemask(), vote); }
