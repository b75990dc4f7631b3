// <cuda_bf16.h> on HIP, and hiprtc's <hip/hip_bf16.h>. hiprtc 6.3 has no such type built in.
#ifndef HIPSCEN_BF16_ON_HIP
#define HIPSCEN_BF16_ON_HIP

#include <cuda_fp16.h>

#if __has_include(<hip/amd_detail/amd_hip_bf16.h>)
#include <hip/amd_detail/amd_hip_bf16.h>
#endif

#ifdef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
#define HIPSCEN_VENDOR_HAS_TYPES
#endif
#include <hipscen/bfloat16.h>

#define HIPSCEN_SHUFFLE(name, Type, Word, Lane)                                                    \
  template <class = void> __device__ Type name(Type value, Lane lane, int width = warpSize) {      \
    const unsigned word = hipscen::with_bits_of<Word>(value);                                      \
    return hipscen::with_bits_of<Type>(static_cast<Word>(name(word, lane, width)));                \
  }
#define HIPSCEN_SHUFFLES(Type, Word)                                                               \
  HIPSCEN_SHUFFLE(__shfl, Type, Word, int)                                                         \
  HIPSCEN_SHUFFLE(__shfl_up, Type, Word, unsigned)                                                 \
  HIPSCEN_SHUFFLE(__shfl_down, Type, Word, unsigned)                                               \
  HIPSCEN_SHUFFLE(__shfl_xor, Type, Word, int)

HIPSCEN_SHUFFLES(__hip_bfloat16, unsigned short)
HIPSCEN_SHUFFLES(__hip_bfloat162, unsigned)

#undef HIPSCEN_SHUFFLES
#undef HIPSCEN_SHUFFLE

#endif
