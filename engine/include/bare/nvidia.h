// What bare/language.h needs from an NVIDIA GPU, for a clang with none of the toolkit's headers.

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

// These are declared before the standard headers, so that `std::printf` and `std::abort` find them.
// clang turns a call of printf into a call of vprintf.
extern "C" __device__ int printf(const char *, ...);
extern "C" __device__ int vprintf(const char *, const char *);
__attribute__((device, noreturn)) inline void abort() { __builtin_trap(); }

// clang's <new>, which most C++ headers include, calls these. NVIDIA's driver defines them.
extern "C" __device__ void *malloc(__SIZE_TYPE__) noexcept;
extern "C" __device__ void free(void *) noexcept;

#define HIPSCEN_THREAD(axis) unsigned(__nvvm_read_ptx_sreg_tid_##axis())
#define HIPSCEN_BLOCK(axis) unsigned(__nvvm_read_ptx_sreg_ctaid_##axis())
#define HIPSCEN_BLOCK_SIZE(axis) unsigned(__nvvm_read_ptx_sreg_ntid_##axis())
#define HIPSCEN_GRID_SIZE(axis) unsigned(__nvvm_read_ptx_sreg_nctaid_##axis())

constexpr int warpSize = 32;

__device__ inline void __threadfence_block() { __nvvm_membar_cta(); }
__device__ inline void __threadfence() { __nvvm_membar_gl(); }
__device__ inline void __threadfence_system() { __nvvm_membar_sys(); }

__device__ inline long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

__device__ inline unsigned __activemask() { return __nvvm_activemask(); }
__device__ inline unsigned __ballot_sync(unsigned mask, int vote) {
  return __nvvm_vote_ballot_sync(mask, vote);
}
__device__ inline int __any_sync(unsigned mask, int vote) {
  return __nvvm_vote_any_sync(mask, vote);
}
__device__ inline int __all_sync(unsigned mask, int vote) {
  return __nvvm_vote_all_sync(mask, vote);
}

__device__ inline int hipscen_lane() { return __nvvm_read_ptx_sreg_laneid(); }
__device__ inline int hipscen_word_of_lane(int word, int lane, unsigned mask) {
  return __nvvm_shfl_sync_idx_i32(mask, word, lane, warpSize - 1);
}

extern "C" __device__ void __assertfail(const char *, const char *, unsigned, const char *,
                                        __SIZE_TYPE__);
__device__ inline void __assert_fail(const char *condition, const char *file, unsigned line,
                                     const char *function) {
  __assertfail(condition, file, line, function, sizeof(char));
}

// The maths that needs no libdevice.
template <class Type> __device__ Type min(Type a, Type b) { return b < a || a != a ? b : a; }
template <class Type> __device__ Type max(Type a, Type b) { return a < b || a != a ? b : a; }
__device__ inline float sqrtf(float x) { return __nvvm_sqrt_rn_f(x); }
__device__ inline double sqrt(double x) { return __nvvm_sqrt_rn_d(x); }
__device__ inline float fabsf(float x) { return __builtin_fabsf(x); }
__device__ inline double fabs(double x) { return __builtin_fabs(x); }
__device__ inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
__device__ inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
