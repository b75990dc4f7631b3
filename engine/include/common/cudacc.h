// What a source that knows only CUDA expects of its compiler. __CUDA_ARCH__ stays undefined, since
// it promises NVIDIA's instructions.
#define __CUDACC__ 1
