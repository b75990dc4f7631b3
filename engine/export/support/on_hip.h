// Pinned memory and dynamic shared memory on HIP.
// Defines: free_pinned allow_shared_memory

inline hipError_t allocate_pinned(void **address, size_t bytes, std::optional<bool> coherent) {
  const unsigned flags = !coherent   ? hipHostMallocDefault
                         : *coherent ? hipHostMallocCoherent
                                     : hipHostMallocNonCoherent;
  return hipHostMalloc(address, bytes, flags | hipHostMallocPortable);
}

inline hipError_t free_pinned(void *address) { return hipHostFree(address); }

inline void allow_shared_memory(const void *, unsigned) {}
