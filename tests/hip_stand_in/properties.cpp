// A device's properties, attributes and limits.
#include "runtime.h"

#include <cstdio>
#include <cstring>
#include <map>

namespace stand_in {
namespace {

enum Limit { StackSize, PrintfFifoSize, MallocHeapSize };

struct Limits {
  size_t stack = 1024, heap = 8 << 20;
} limits[max_devices];

size_t &limit_of(int limit) {
  require(limit == StackSize || limit == MallocHeapSize, UnsupportedLimit);
  return limit == StackSize ? limits[current_device()].stack : limits[current_device()].heap;
}

int attribute_value(int attribute, int device) {
  const int managed = setting("STAND_IN_MANAGED", 2);
  const std::map<int, int> values = {
      {5, 2100000},                // ClockRate
      {8, 1},                      // ConcurrentKernels
      {9, managed >= 2},           // ConcurrentManagedAccess
      {10, 0},                     // CooperativeLaunch
      {11, 0},                     // CooperativeMultiDeviceLaunch
      {15, 1},                     // HostNativeAtomicSupported
      {17, 0},                     // IsMultiGpuBoard
      {19, 4 << 20},               // L2CacheSize
      {23, 9},                     // ComputeCapabilityMajor
      {24, managed >= 1},          // ManagedMemory
      {26, max_threads_per_block}, // MaxBlockDimX
      {27, max_threads_per_block}, // MaxBlockDimY
      {28, max_threads_per_block}, // MaxBlockDimZ
      {29, 2147483647},            // MaxGridDimX
      {30, 65536},                 // MaxGridDimY
      {31, 65536},                 // MaxGridDimZ
      {56, max_threads_per_block}, // MaxThreadsPerBlock
      {57, 2048},                  // MaxThreadsPerMultiProcessor
      {59, 8192},                  // MemoryBusWidth
      {60, 1300000},               // MemoryClockRate
      {61, 4},                     // ComputeCapabilityMinor
      {63, 304},                   // MultiprocessorCount
      {65, 0},                     // PageableMemoryAccess
      {67, 16 + device},           // PciBusId
      {68, 0},                     // PciDeviceId
      {69, 1},                     // PciDomainId
      {71, 65536},                 // MaxRegistersPerBlock
      {74, 65536},                 // MaxSharedMemoryPerBlock
      {76, 65536},                 // SharedMemPerMultiprocessor
      {83, 2147483647},            // TotalConstantMemory
      {87, 64},                    // WarpSize
  };
  require(values.count(attribute), InvalidValue);
  return values.at(attribute);
}

template <class Value> Status answer(const char *name, Value *out, Value value) {
  return call(name, [&] {
    require(out, InvalidValue);
    *out = value;
  });
}

} // namespace

extern "C" {

Status hipGetDevicePropertiesR0600(char *properties, int device) {
  constexpr size_t size = 1472, arch_name_offset = 1160;
  return call(__func__, [&] {
    require_device(device);
    // All of it is written, so that a caller with too small a buffer does not get away with it.
    memset(properties, 0, size);
    strcpy(properties + arch_name_offset, target);
  });
}

Status hipDeviceGetName(char *name, int size, int device) {
  return call(__func__, [&] {
    require_device(device);
    require(snprintf(name, size < 0 ? 0 : size, "HIP stand-in") < size, InvalidValue);
  });
}

Status hipDeviceTotalMem(size_t *bytes, int device) {
  return call(__func__, [&] {
    require_device(device);
    *bytes = memory_per_device;
  });
}

Status hipDeviceGetAttribute(int *value, int attribute, int device) {
  return call(__func__, [&] {
    require_device(device);
    require(value, InvalidValue);
    *value = attribute_value(attribute, device);
  });
}

Status hipGetDeviceFlags(unsigned *flags) { return answer(__func__, flags, 1u); }

Status hipDeviceGetCacheConfig(int *config) { return answer(__func__, config, 0); }

Status hipDeviceGetSharedMemConfig(int *config) { return answer(__func__, config, 1); }

Status hipDeviceGetLimit(size_t *bytes, int limit) {
  return call(__func__, [&] {
    require(bytes, InvalidValue);
    *bytes = limit_of(limit);
  });
}

Status hipDeviceSetLimit(int limit, size_t bytes) {
  constexpr size_t max_stack = (128 << 10) - 16;
  return call(__func__, [&] {
    size_t &own = limit_of(limit);
    require(limit == StackSize ? bytes <= max_stack : bytes < memory_per_device, InvalidValue);
    own = bytes;
  });
}

} // extern "C"
} // namespace stand_in
