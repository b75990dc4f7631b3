#include <hip/hip_runtime.h>

__constant__ int in_constant[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ int in_global[8] = {10, 20, 30, 40, 50, 60, 70, 80};

__global__ void add_constants() { in_global[threadIdx.x] += in_constant[threadIdx.x]; }
