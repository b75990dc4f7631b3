// The kernel that copies a module's coverage counters out, in place of a profile runtime.

#ifdef __NVPTX__
// nvptx.rs defines both.
extern "C" __device__ unsigned long long hipscen_counters[], hipscen_counter_count;
#define HIPSCEN_COUNTERS hipscen_counters
#define HIPSCEN_COUNTER_COUNT hipscen_counter_count
#else
extern "C" {
// This makes the section exist even if no function has counters, so the linker defines its ends.
__attribute__((used, section("__llvm_prf_cnts"))) __device__ unsigned long long hipscen_spare;
extern
    __attribute__((visibility("hidden"))) __device__ unsigned long long __start___llvm_prf_cnts[],
    __stop___llvm_prf_cnts[];
}
#define HIPSCEN_COUNTERS __start___llvm_prf_cnts
#define HIPSCEN_COUNTER_COUNT                                                                      \
  (((unsigned long long)__stop___llvm_prf_cnts - (unsigned long long)__start___llvm_prf_cnts) / 8)
#endif

extern "C" __global__ void hipscen_read_counters(unsigned long long *hipscen_out) {
  const volatile unsigned long long *const hipscen_in = HIPSCEN_COUNTERS;
  for (unsigned long long hipscen_at = 0; hipscen_at < HIPSCEN_COUNTER_COUNT; ++hipscen_at)
    hipscen_out[hipscen_at] = hipscen_in[hipscen_at];
}
