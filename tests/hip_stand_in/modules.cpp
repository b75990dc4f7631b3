// Modules and launches.
#include "bundle.h"
#include "code_object.h"
#include "graphs.h"
#include "grid.h"
#include "memory.h"

#include <cstring>
#include <tuple>

namespace stand_in {
namespace {

struct Module {
  Module(const void *image) : code(image) {}

  CodeObject code;
  int device = current_device();
  int launches_in_flight = 0;
  std::vector<Handle> functions;
};

struct Function {
  std::shared_ptr<Module> module;
  unsigned launch_bound;
  Kernel kernel;
};

using Arguments = std::vector<std::vector<char>>;

void require_shape(Triple grid, Triple block) {
  require(grid.x && grid.y && grid.z && block.x && block.y && block.z, InvalidConfiguration);
  require(double(block.x) * block.y * block.z <= max_threads_per_block, InvalidValue);
  // The hardware counts each dimension's threads in 32 bits.
  auto fits = [](uint64_t blocks, uint64_t threads) { return blocks * threads <= UINT32_MAX; };
  require(fits(grid.x, block.x) && fits(grid.y, block.y) && fits(grid.z, block.z),
          InvalidConfiguration);
}

// As in HIP, this reads a value for each of the kernel's parameters, however many the caller gave.
Arguments copy_arguments(const Kernel &kernel, void *const *values) {
  Arguments arguments;
  for (const Parameter *parameter = kernel.parameters; parameter->size; ++parameter) {
    require(values, InvalidValue);
    auto bytes = static_cast<const char *>(values[arguments.size()]);
    arguments.emplace_back(bytes, bytes + parameter->size);
  }
  return arguments;
}

// The host's page tables cannot keep one device from another's memory, or from pageable memory, so
// a pointer that a GPU could not follow faults whether or not the kernel follows it.
void check_pointers(const Function &function, const Arguments &arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    void *address = nullptr;
    if (function.kernel.parameters[i].is_pointer)
      memcpy(&address, arguments[i].data(), sizeof address);
    if (address && !is_reachable(function.module->device, address))
      memory_fault(function.module->device, address);
  }
}

void run(const Function &function, Triple grid, Triple block, Arguments &arguments) {
  std::vector<void *> values;
  for (auto &bytes : arguments)
    values.push_back(bytes.data());
  std::unique_lock<std::mutex> held(big_lock());
  check_pointers(function, arguments);
  held.unlock();
  run_grid(function.kernel, grid, block, values.data());
  held.lock();
  check_pointers(function, arguments);
  --function.module->launches_in_flight;
}

} // namespace

Command launching(Handle handle, Triple grid, Triple block, void *const *values) {
  auto function = Handles<Function>::find(handle);
  require(function->module->device == current_device(), InvalidDevice);
  require_shape(grid, block);
  require(block.x * block.y * block.z <= function->launch_bound, LaunchFailure);
  return [=, arguments = copy_arguments(function->kernel, values)](Stream &stream) {
    require(Handles<Function>::find(handle)->module->device == stream.device, InvalidDevice);
    ++function->module->launches_in_flight;
    submit(stream, [=, own = arguments]() mutable { run(*function, grid, block, own); });
  };
}

extern "C" {

Status hipModuleLoadData(Handle *handle, const void *image) {
  return call(__func__, [&] {
    std::string unpacked;
    auto module = std::make_shared<Module>(choose_code(image, unpacked));
    require(runs_here(module->code.target), NoBinaryForGpu);
    adopt_variables(module->code.start, module->code.bytes);
    *handle = Handles<Module>::add(module);
  });
}

Status hipModuleUnload(Handle handle) {
  return call(__func__, [&] {
    auto module = Handles<Module>::find(handle);
    // Abort, since hipscen unloads modules in a destructor and would not see an error status.
    if (module->launches_in_flight != 0)
      die("stand-in: hipModuleUnload while one of the module's kernels is in flight\n");
    for (Handle function : module->functions)
      Handles<Function>::remove(function);
    forget_variables(module->code.start);
    Handles<Module>::remove(handle);
  });
}

Status hipModuleGetFunction(Handle *function, Handle handle, const char *symbol) {
  return call(__func__, [&] {
    auto module = Handles<Module>::find(handle);
    // HIP 6.3 aborts too.
    if (module->device != current_device())
      die("stand-in: hipModuleGetFunction on device %d for a module of device %d\n",
          current_device(), module->device);
    for (auto &[name, bound, kernel] : module->code.kernels) {
      if (name == symbol) {
        *function =
            Handles<Function>::add(std::make_shared<Function>(Function{module, bound, kernel}));
        return module->functions.push_back(*function);
      }
    }
    throw NotFound;
  });
}

Status hipModuleGetGlobal(void **address, size_t *bytes, Handle handle, const char *symbol) {
  return call(__func__, [&] {
    auto module = Handles<Module>::find(handle);
    require(module->device == current_device(), InvalidDevice);
    std::tie(*address, *bytes) = module->code.variable(symbol);
  });
}

Status hipModuleLaunchKernel(Handle handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z,
                             unsigned dynamic_shared_bytes, Handle stream_handle, void **values,
                             void **extra) {
  return call(__func__, [&] {
    auto stream = current_stream(stream_handle);
    require(dynamic_shared_bytes == 0 && !extra, InvalidValue);
    launching(handle, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, values)(*stream);
  });
}

} // extern "C"
} // namespace stand_in
