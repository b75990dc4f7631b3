// <hip/hip_fp16.h>, built on the CUDA toolkit's header.
#pragma once

#include <cuda_fp16.h>

// The casts delay overload resolution until a use, since an older GPU has no 16-bit `atomicAdd`.
template <class Number = __half>
__device__ __half unsafeAtomicAdd(__half *address, __half operand) {
  return atomicAdd(address, Number(operand));
}
template <class Pair = __half2>
__device__ __half2 unsafeAtomicAdd(__half2 *address, __half2 operand) {
  return atomicAdd(address, Pair(operand));
}

template <class = void> __device__ __half2 __hisinf2(__half2 a) {
  return __floats2half2_rn(__hisinf(a.x) != 0, __hisinf(a.y) != 0);
}
