// Fills `count` elements of `size` bytes with one value.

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
