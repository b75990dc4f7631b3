// <hip/hip_cooperative_groups.h>, from the CUDA toolkit, which spells <cstdint>'s macros anew.
#pragma nv_diag_suppress 47
#include <cooperative_groups.h>
#pragma nv_diag_default 47
