// The calls that fill memory on CUDA. A fill without a stream uses the blocking call.
// Defines: set_elements

// Calls the driver API, which alone has 16- and 32-bit fills. Its statuses match the runtime's.
template <class... Operands> cudaError_t call_driver(const std::string &name, Operands... all) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  void *function = driver ? dlsym(driver, name.c_str()) : nullptr;
  if (!function)
    cannot_judge("the driver has no " + name);
  return cudaError_t(reinterpret_cast<int (*)(Operands...)>(function)(all...));
}

inline cudaError_t set_elements(void *to, size_t size, uint32_t value, size_t count,
                                std::optional<cudaStream_t> stream) {
  const std::string name = "cuMemsetD" + std::to_string(8 * size);
  return stream ? call_driver(name + "Async", to, value, count, *stream)
                : call_driver(name + "_v2", to, value, count);
}
