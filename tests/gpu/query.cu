// Prints what the CUDA runtime says of one device, as `name value` lines under the names that
// `hipscen devices` uses. Values are written as in its JSON, less the spaces and quotes.
//
//   nvcc query.cu -o query && ./query [ORDINAL]
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "query: %s\n", cudaGetErrorName(status));
    std::exit(1);
  }
}

void number(const char *name, size_t value) { std::printf("%s %zu\n", name, value); }

void flag(const char *name, int value) { std::printf("%s %s\n", name, value ? "true" : "false"); }

void triple(const char *name, const int (&value)[3]) {
  std::printf("%s [%d,%d,%d]\n", name, value[0], value[1], value[2]);
}

int attribute(cudaDeviceAttr which, int device) {
  int value;
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

void limit(const char *name, cudaLimit which) {
  size_t bytes;
  check(cudaDeviceGetLimit(&bytes, which));
  number(name, bytes);
}

void print_properties(int device) {
  cudaDeviceProp own;
  check(cudaGetDeviceProperties(&own, device));
  std::printf("name %s\narch sm_%d%d\n", own.name, own.major, own.minor);
  number("total_global_mem", own.totalGlobalMem);
  number("shared_mem_per_block", own.sharedMemPerBlock);
  number("multi_processor_count", own.multiProcessorCount);
  number("clock_rate", attribute(cudaDevAttrClockRate, device));
  number("warp_size", own.warpSize);
  number("max_threads_per_block", own.maxThreadsPerBlock);
  triple("max_threads_dim", own.maxThreadsDim);
  triple("max_grid_size", own.maxGridSize);
  flag("managed_memory", own.managedMemory);
  flag("cooperative_launch", own.cooperativeLaunch);
  flag("host_native_atomics", own.hostNativeAtomicSupported);
  number("major", own.major);
  number("minor", own.minor);
  number("shared_mem_per_multiprocessor", own.sharedMemPerMultiprocessor);
  number("regs_per_block", own.regsPerBlock);
  number("memory_clock_rate", attribute(cudaDevAttrMemoryClockRate, device));
  number("memory_bus_width", own.memoryBusWidth);
  number("total_const_mem", own.totalConstMem);
  number("l2_cache_size", own.l2CacheSize);
  number("max_threads_per_multi_processor", own.maxThreadsPerMultiProcessor);
  flag("concurrent_kernels", own.concurrentKernels);
#if CUDART_VERSION < 13000
  flag("cooperative_multi_device_launch", own.cooperativeMultiDeviceLaunch);
#endif
  flag("pageable_memory_access", own.pageableMemoryAccess);
  flag("concurrent_managed_access", own.concurrentManagedAccess);
  number("pci_domain_id", own.pciDomainID);
  number("pci_bus_id", own.pciBusID);
  number("pci_device_id", own.pciDeviceID);
  flag("is_multi_gpu_board", own.isMultiGpuBoard);
}

void print_settings() {
  const char *const cache_configs[] = {"prefer_none", "prefer_shared", "prefer_l1", "prefer_equal"};
  const char *const bank_sizes[] = {"default", "four_byte", "eight_byte"};
  unsigned flags;
  cudaFuncCache cache;
  cudaSharedMemConfig banks;
  check(cudaGetDeviceFlags(&flags));
  check(cudaDeviceGetCacheConfig(&cache));
  check(cudaDeviceGetSharedMemConfig(&banks));
  number("flags", flags);
  std::printf("cache_config %s\nshared_mem_config %s\n", cache_configs[cache], bank_sizes[banks]);
  limit("limit_stack_size", cudaLimitStackSize);
  limit("limit_printf_fifo_size", cudaLimitPrintfFifoSize);
  limit("limit_malloc_heap_size", cudaLimitMallocHeapSize);
}

} // namespace

int main(int count, char **arguments) {
  const int device = count > 1 ? std::atoi(arguments[1]) : 0;
  check(cudaSetDevice(device));
  print_properties(device);
  print_settings();
}
