// The interface between the runtime and a compiled module. Modules have no standard headers.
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
  // The list ends with a parameter of size 0.
  const Parameter *parameters;
};

// The type of `stand_in_kernel`, which each module exports. It describes the kernel of the name
// expression at `index`, or returns false if there is none.
using KernelLister = bool(int index, Kernel *kernel);

} // namespace stand_in
