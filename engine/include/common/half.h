// The `half` types and functions, without the CUDA toolkit. On HIP it adds only what HIP lacks.
#pragma once

#define HIPSCEN_ONE __half
#define HIPSCEN_TWO __half2
#define HIPSCEN_WORD half
#define HIPSCEN_FRACTION_BITS 10
#include <hipscen/float16/all.h>

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
