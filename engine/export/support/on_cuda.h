// What is CUDA's own.

// Pinned memory is always coherent.
inline cudaError_t allocate_pinned(void **address, size_t bytes, std::optional<bool>) {
  return cudaHostAlloc(address, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}

inline cudaError_t free_pinned(void *address) { return cudaFreeHost(address); }

// If there is not so much, it is the launch that is refused.
inline void allow_shared_memory(const void *kernel, unsigned bytes) {
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
  if (bytes > unsigned(attributes.maxDynamicSharedSizeBytes))
    (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(bytes));
}
