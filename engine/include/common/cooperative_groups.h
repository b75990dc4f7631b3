// Lets CUDA code include <cooperative_groups.h> without CUDA, by forwarding to HIP's header.
#include <hip/hip_cooperative_groups.h>
