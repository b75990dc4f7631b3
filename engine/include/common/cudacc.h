// The macro that a source which knows only CUDA expects. __CUDA_ARCH__ stays undefined, since it
// promises NVIDIA's instructions.
#define __CUDACC__ 1
