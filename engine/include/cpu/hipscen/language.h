// The CPU device's qualifiers, built-in variables and clocks.
#pragma once

#include <hipscen/abi.h>

#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1

#ifdef HIPSCEN_ASSEMBLY
// Keeps a static kernel that nothing launches, so that checks of the assembly still find it.
#define __global__ __attribute__((used))
#else
#define __global__
#endif
#define __device__
#define __host__
#define __constant__
#define __launch_bounds__(...)
#if HIPSCEN_THREAD_LOOP
#define __forceinline__ inline __attribute__((always_inline))
#else
#define __forceinline__ inline
#endif
// Empty, since standard headers write __attribute__((__noinline__)).
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
// Empty, or the compiler could keep a value in a register across a barrier while others write it.
#define __restrict__
#define __restrict
// Shared memory is thread-local, since a block has one host thread to itself from start to end.
// Without `used`, the compiler would take a variable that no kernel writes to be zero.
#define __shared__ __attribute__((used)) thread_local

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// With internal linkage the compiler keeps these in registers, and can vectorise the thread loop.
static thread_local uint3 threadIdx, blockIdx;
static thread_local dim3 blockDim, gridDim;

constexpr int warpSize = HIPSCEN_WARP_SIZE;

static inline long long clock64() { return hipscen::hooks->nanoseconds(); }
static inline long long wall_clock64() { return clock64(); }
extern "C" inline long clock() noexcept { return clock64(); }

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)
