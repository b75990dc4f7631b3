// <cuda_bf16.h> and <hip/hip_bf16.h>, with neither vendor's headers. CUDA's brings `half` too.
#include <hipscen/bfloat16.h>
#include <hipscen/half.h>
