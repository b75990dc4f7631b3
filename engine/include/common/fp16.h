// <cuda_fp16.h> and <hip/hip_fp16.h>, with neither vendor's headers.
#include <hipscen/half.h>
