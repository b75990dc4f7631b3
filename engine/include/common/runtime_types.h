// The runtimes' types that turn up in kernels' parameters and in classes that both sides use. They
// are macros, since a compiler may already have one vendor's names.

struct hipscen_pitched_pointer {
  void *ptr;
  size_t pitch, xsize, ysize;
};
struct hipscen_extent {
  size_t width, height, depth;
};
struct hipscen_position {
  size_t x, y, z;
};
using hipscen_handle = struct hipscen_opaque *;

#define hipPitchedPtr hipscen_pitched_pointer
#define hipExtent hipscen_extent
#define hipPos hipscen_position
#define cudaPitchedPtr hipscen_pitched_pointer
#define cudaExtent hipscen_extent
#define cudaPos hipscen_position

#define cufftReal float
#define cufftDoubleReal double
#define cufftComplex float2
#define cufftDoubleComplex double2
#define hipfftReal float
#define hipfftDoubleReal double
#define hipfftComplex float2
#define hipfftDoubleComplex double2

#if !defined(__HIP__) || defined(__HIPCC_RTC__)
#define hipStream_t hipscen_handle
#define hipEvent_t hipscen_handle
#endif
#if !defined(__NVCC__) || defined(__CUDACC_RTC__)
#define cudaStream_t hipscen_handle
#define cudaEvent_t hipscen_handle
#endif
