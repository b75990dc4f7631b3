#pragma once

#include <cstdint>
#include <hip/hip_runtime.h>

__device__ inline int pixel_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int pixel_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

__device__ inline int clamped(int value, int low, int high) { return min(max(value, low), high); }
