// The bfloat16 types and functions, without the CUDA toolkit. On HIP it adds only what HIP lacks.
#pragma once

#define HIPSCEN_ONE __hip_bfloat16
#define HIPSCEN_TWO __hip_bfloat162
#define HIPSCEN_WORD bfloat16
#define HIPSCEN_FRACTION_BITS 7
#include <hipscen/float16/all.h>

using nv_bfloat16 = __hip_bfloat16;
using nv_bfloat162 = __hip_bfloat162;
using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using __nv_bfloat16_raw = __hip_bfloat16_raw;
using __nv_bfloat162_raw = __hip_bfloat162_raw;
