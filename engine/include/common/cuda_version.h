// Defines the version macros of CUDA's runtime headers, since hipscen leaves those headers out.
#ifdef __CUDACC_VER_MAJOR__
#define HIPSCEN_CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#else
#define HIPSCEN_CUDA_VERSION 12000
#endif
#ifndef CUDART_VERSION
#define CUDART_VERSION HIPSCEN_CUDA_VERSION
#endif
#ifndef CUDA_VERSION
#define CUDA_VERSION HIPSCEN_CUDA_VERSION
#endif
