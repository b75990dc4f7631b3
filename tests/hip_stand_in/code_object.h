// The stand-in's code objects, which are host shared libraries.
#pragma once

#include "device/abi.h"

#include <string>
#include <vector>

namespace stand_in {

// A loaded copy of a code object. Each copy has variables of its own.
class CodeObject {
public:
  struct NamedKernel {
    std::string symbol;
    unsigned launch_bound;
    Kernel kernel;
  };

  // Throws a Status if `image` is not a code object.
  explicit CodeObject(const void *image);
  CodeObject(const CodeObject &) = delete;
  ~CodeObject();

  // The --offload-arch that the code was compiled with.
  std::string target;
  // A kernel for each name expression, in order.
  std::vector<NamedKernel> kernels;
  // The addresses that the loaded library takes.
  const void *start = nullptr;
  size_t bytes = 0;

  // The address and size of an exported variable. Throws a Status if there is none.
  std::pair<void *, size_t> variable(const char *symbol) const;

private:
  int file;
  std::string path;
  void *library = nullptr;
};

} // namespace stand_in
