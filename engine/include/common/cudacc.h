// Defines __CUDACC__, which a source written only for CUDA expects, for other compilers.
// __CUDA_ARCH__ stays undefined, since the source would then use NVIDIA's own instructions.
#define __CUDACC__ 1
