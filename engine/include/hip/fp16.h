// <cuda_fp16.h> on HIP, and hiprtc's <hip/hip_fp16.h>.
#ifndef HIPSCEN_FP16_ON_HIP
#define HIPSCEN_FP16_ON_HIP

#ifndef __HIPCC_RTC__
#include <hip/hip_fp16.h>
#endif

#define HIPSCEN_VENDOR_HAS_TYPES
#include <hipscen/half.h>

#endif
