// <cooperative_groups.h>: CUDA's name for HIP's header.
#include <hip/hip_cooperative_groups.h>
