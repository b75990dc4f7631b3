// The calls that fill memory on HIP. A fill without a stream uses the blocking call.
// Defines: set_elements

inline hipError_t set_elements(void *to, size_t size, uint32_t value, size_t count,
                               std::optional<hipStream_t> stream) {
  if (size == 1)
    return stream ? hipMemsetD8Async(to, value, count, *stream) : hipMemsetD8(to, value, count);
  if (size == 2)
    return stream ? hipMemsetD16Async(to, value, count, *stream) : hipMemsetD16(to, value, count);
  return stream ? hipMemsetD32Async(to, value, count, *stream) : hipMemsetD32(to, value, count);
}
