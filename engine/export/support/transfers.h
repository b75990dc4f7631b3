// Fills of `count` elements of `size` bytes with one value, and prefetches.
// Defines: fill_on_host fill_on_device prefetch

inline void fill_on_host(char *to, size_t size, uint64_t word, size_t count) {
  for (size_t index = 0; index < count; ++index)
    std::memcpy(to + index * size, &word, size);
}

inline void fill_on_device(char *to, size_t size, uint64_t word, size_t count,
                           std::optional<hipStream_t> stream) {
  const uint32_t low = uint32_t(word), high = word >> 32;
  if (size < 8)
    return CHECK(set_elements(to, size, low, count, stream));
  if (low == high)
    return CHECK(set_elements(to, 4, low, 2 * count, stream));
  // No runtime fills with eight bytes, so one element is set and then doubled.
  CHECK(set_elements(to, 4, low, 1, stream));
  CHECK(set_elements(to + 4, 4, high, 1, stream));
  for (size_t done = 8; done < 8 * count; done *= 2) {
    const size_t bytes = std::min(done, 8 * count - done);
    CHECK(stream ? hipMemcpyAsync(to + done, to, bytes, hipMemcpyDefault, *stream)
                 : hipMemcpy(to + done, to, bytes, hipMemcpyDefault));
  }
}

inline void prefetch(void *address, size_t bytes, std::optional<int> device, hipStream_t stream) {
#if CUDART_VERSION >= 13000
  hipMemLocation location = {};
  location.type = device ? hipMemLocationTypeDevice : hipMemLocationTypeHost;
  location.id = device ? gpu(*device) : 0;
  CHECK(hipMemPrefetchAsync(address, bytes, location, 0, stream));
#else
  CHECK(hipMemPrefetchAsync(address, bytes, device ? gpu(*device) : hipCpuDeviceId, stream));
#endif
}
