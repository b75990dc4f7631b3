// <hip/hip_cooperative_groups.h>, from the CUDA toolkit.
#include <cooperative_groups.h>
