// CUDA's name for it.
#include <hip/hip_cooperative_groups.h>
