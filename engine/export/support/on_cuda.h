// Pinned memory and dynamic shared memory on CUDA.
// Defines: free_pinned allow_shared_memory

// Pinned memory is always coherent.
inline cudaError_t allocate_pinned(void **address, size_t bytes, std::optional<bool>) {
  return cudaHostAlloc(address, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}

inline cudaError_t free_pinned(void *address) { return cudaFreeHost(address); }

// Raises the kernel's limit on dynamic shared memory. If that fails, the launch reports the error.
inline void allow_shared_memory(const void *kernel, unsigned bytes) {
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
  if (bytes > unsigned(attributes.maxDynamicSharedSizeBytes))
    (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(bytes));
}
