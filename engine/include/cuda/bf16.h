// <hip/hip_bf16.h>, built on the CUDA toolkit's header.
#pragma once

#include <cuda_bf16.h>

using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
using __hip_bfloat16_raw = __nv_bfloat16_raw;
using __hip_bfloat162_raw = __nv_bfloat162_raw;

// The casts delay overload resolution until a use, since an older GPU lacks some of the callees.
template <class Number = __nv_bfloat16>
__device__ __nv_bfloat16 unsafeAtomicAdd(__nv_bfloat16 *address, __nv_bfloat16 operand) {
  return atomicAdd(address, Number(operand));
}
template <class Pair = __nv_bfloat162>
__device__ __nv_bfloat162 unsafeAtomicAdd(__nv_bfloat162 *address, __nv_bfloat162 operand) {
  return atomicAdd(address, Pair(operand));
}

template <class Number = __nv_bfloat16> __device__ __nv_bfloat162 __hisinf2(__nv_bfloat162 a) {
  return __floats2bfloat162_rn(__hisinf(Number(a.x)) != 0, __hisinf(Number(a.y)) != 0);
}
