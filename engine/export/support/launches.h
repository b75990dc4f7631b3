// Kernel launches. hipscen has already checked the arguments against each kernel's signature.
// Defines: launch

// A number, a pointer, or the words of a struct. A small integer is the first bytes of its word.
struct Argument {
  std::vector<uint64_t> words;

  template <class Value> Argument(Value value) {
    if constexpr (std::is_integral_v<Value>)
      words.push_back(uint64_t(value));
    else if constexpr (std::is_null_pointer_v<Value>)
      words.push_back(0);
    else
      words.push_back(word_at(&value, sizeof value));
  }
};

inline Argument by_value(std::initializer_list<Argument> parts) {
  Argument whole = 0;
  whole.words.clear();
  for (const Argument &part : parts)
    whole.words.push_back(part.words[0]);
  return whole;
}

// A runtime may synchronise to load a kernel, so that is done before the steps.
template <class Kernel> void load_kernel(Kernel *kernel, int device) {
  hipFuncAttributes attributes;
  use_device(device);
  CHECK(hipFuncGetAttributes(&attributes, (const void *)kernel));
}

template <class Kernel>
void launch(Kernel *kernel, dim3 grid, dim3 block, unsigned shared_bytes, hipStream_t stream,
            std::initializer_list<Argument> arguments, bool is_cooperative = false) {
  std::vector<void *> values;
  for (const Argument &argument : arguments)
    values.push_back(const_cast<uint64_t *>(argument.words.data()));
  const void *address = (const void *)kernel;
  allow_shared_memory(address, shared_bytes);
  check_status(
      is_cooperative
          ? hipLaunchCooperativeKernel(address, grid, block, values.data(), shared_bytes, stream)
          : hipLaunchKernel(address, grid, block, values.data(), shared_bytes, stream),
      "the launch");
}
