// What the runtime and a compiled module agree on. Modules have no standard headers.
#pragma once

namespace stand_in {

struct Triple {
  unsigned x, y, z;
};

// One thread of a launch, and the runtime's services to it.
struct Thread {
  Triple thread_index, block_index, block_size, grid_size;
  void (*barrier)();
  int (*print)(const char *format, __builtin_va_list arguments);
  void (*print_error)(const char *format, ...);
  unsigned long long (*nanoseconds)();
};

struct Parameter {
  unsigned size;
  bool is_pointer;
};

struct Kernel {
  void (*address)();
  void (*run)(void (*address)(), const Thread *thread, void *const *arguments);
  // Ends with one of size 0.
  const Parameter *parameters;
};

// A module exports one of these as stand_in_kernel. It describes the kernel of each name
// expression in turn, and then returns false.
using KernelLister = bool(int index, Kernel *kernel);

} // namespace stand_in
