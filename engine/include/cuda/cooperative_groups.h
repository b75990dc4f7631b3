// <hip/hip_cooperative_groups.h> on CUDA. Warning 47 is for the <cstdint> macros that it redefines.
#pragma nv_diag_suppress 47
#include <cooperative_groups.h>
#pragma nv_diag_default 47
