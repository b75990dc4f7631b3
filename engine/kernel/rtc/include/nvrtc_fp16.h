// <hip/hip_fp16.h>, from the CUDA toolkit.
#include <cuda_fp16.h>
