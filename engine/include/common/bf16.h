// Replaces <cuda_bf16.h> and <hip/hip_bf16.h> where both are absent. Like CUDA's, it gives `half`.
#include <hipscen/bfloat16.h>
#include <hipscen/half.h>
