// Allocations, copies and fills.
#include "memory.h"
#include "scheduler.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace stand_in {
namespace {

constexpr Handle null_stream = 0;
constexpr unsigned portable_and_mapped = 3;

struct Allocation {
  size_t bytes;
  int device;
  bool is_pinned;
};

auto &allocations = *new std::map<const char *, Allocation>;

size_t whole_pages(size_t bytes) {
  size_t page = getpagesize();
  return (bytes + page - 1) / page * page;
}

// The allocation that holds all of a range. A range that only starts in one is an error.
const Allocation *holder(const void *address, size_t bytes) {
  auto start = static_cast<const char *>(address);
  auto after = allocations.upper_bound(start);
  if (after == allocations.begin())
    return nullptr;
  auto &[base, allocation] = *std::prev(after);
  size_t offset = start - base;
  if (offset > allocation.bytes)
    return nullptr;
  require(bytes <= allocation.bytes - offset, InvalidValue);
  return &allocation;
}

int device_holding(const void *address, size_t bytes) {
  const Allocation *allocation = holder(address, bytes);
  require(allocation && !allocation->is_pinned, InvalidValue);
  return allocation->device;
}

bool is_pageable(const void *host_address, size_t bytes) {
  const Allocation *allocation = holder(host_address, bytes);
  require(host_address && (!allocation || allocation->is_pinned), InvalidValue);
  return !allocation;
}

void *allocate(size_t bytes, bool is_pinned) {
  if (bytes == 0)
    return nullptr;
  size_t used = 0;
  for (auto &[base, other] : allocations)
    if (other.device == current_device() && other.is_pinned == is_pinned)
      used += other.bytes;
  require(bytes <= memory_per_device - used, OutOfMemory);
  // As on a GPU, a small overrun stays within the last page and does not fault.
  size_t size = whole_pages(bytes), fence = getpagesize();
  void *mapping = mmap(nullptr, size + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(mapping != MAP_FAILED, OutOfMemory);
  char *base = static_cast<char *>(mapping) + fence;
  require(mprotect(base, size, PROT_READ | PROT_WRITE) == 0, OutOfMemory);
  memset(base, 0xa5, size);
  allocations[base] = {bytes, current_device(), is_pinned};
  return base;
}

// Waits for the memory's own device only. Other devices' work that still needs it will fault.
void release(void *address, bool is_pinned) {
  if (!address)
    return;
  auto find = [&] {
    auto found = allocations.find(static_cast<char *>(address));
    require(found != allocations.end() && found->second.is_pinned == is_pinned, InvalidValue);
    return found;
  };
  wait_for_device(find()->second.device);
  size_t size = whole_pages(allocations.extract(find()).mapped().bytes);
  // The addresses stay taken, so that a stale pointer never names a new allocation.
  mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

void copy(void *to, const void *from, size_t bytes, Handle stream, bool host_waits) {
  auto target = static_cast<char *>(to);
  auto source = static_cast<const char *>(from);
  require(target + bytes <= source || source + bytes <= target, InvalidValue);
  WorkRef work = submit(*current_stream(stream), [=] { memcpy(to, from, bytes); });
  if (host_waits)
    wait_for(work);
}

// Even an asynchronous copy waits if its host memory is pageable.
void upload(void *to, const void *from, size_t bytes, Handle stream, bool is_async) {
  device_holding(to, bytes);
  copy(to, from, bytes, stream, is_pageable(from, bytes) || !is_async);
}

void download(void *to, const void *from, size_t bytes, Handle stream, bool is_async) {
  device_holding(from, bytes);
  copy(to, from, bytes, stream, is_pageable(to, bytes) || !is_async);
}

// Even a synchronous copy from device to device does not wait.
void copy_on_device(void *to, const void *from, size_t bytes, Handle stream) {
  int target = device_holding(to, bytes), source = device_holding(from, bytes);
  require(has_peer_access(target, source) || has_peer_access(source, target), PeerAccessNotEnabled);
  copy(to, from, bytes, stream, false);
}

void copy_to_peer(void *to, int target, const void *from, int source, size_t bytes, Handle stream) {
  require(device_holding(to, bytes) == target, InvalidDevice);
  require(device_holding(from, bytes) == source, InvalidDevice);
  copy(to, from, bytes, stream, false);
}

// Even a synchronous fill waits only for pinned memory.
template <class Value>
void fill(void *to, Value value, size_t count, Handle stream, bool is_async) {
  require(count <= memory_per_device, InvalidValue);
  const Allocation *allocation = holder(to, count * sizeof(Value));
  require(allocation && reinterpret_cast<uintptr_t>(to) % sizeof(Value) == 0, InvalidValue);
  require(is_reachable(current_device(), to), PeerAccessNotEnabled);
  auto body = [=] { std::fill_n(static_cast<Value *>(to), count, value); };
  WorkRef work = submit(*current_stream(stream), body);
  if (allocation->is_pinned && !is_async)
    wait_for(work);
}

} // namespace

bool is_reachable(int device, const void *address) {
  const Allocation *allocation = holder(address, 0);
  return allocation && (allocation->is_pinned || has_peer_access(device, allocation->device));
}

extern "C" {

Status hipMalloc(void **address, size_t bytes) {
  return call(__func__, [&] { *address = allocate(bytes, false); });
}

Status hipHostMalloc(void **address, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require((flags & ~portable_and_mapped) == 0, InvalidValue);
    *address = allocate(bytes, true);
  });
}

Status hipFree(void *address) {
  return call(__func__, [&] { release(address, false); });
}

Status hipHostFree(void *address) {
  return call(__func__, [&] { release(address, true); });
}

Status hipMemcpyHtoD(void *to, const void *from, size_t bytes) {
  return call(__func__, [&] { upload(to, from, bytes, null_stream, false); });
}

Status hipMemcpyHtoDAsync(void *to, const void *from, size_t bytes, Handle stream) {
  return call(__func__, [&] { upload(to, from, bytes, stream, true); });
}

Status hipMemcpyDtoH(void *to, const void *from, size_t bytes) {
  return call(__func__, [&] { download(to, from, bytes, null_stream, false); });
}

Status hipMemcpyDtoHAsync(void *to, const void *from, size_t bytes, Handle stream) {
  return call(__func__, [&] { download(to, from, bytes, stream, true); });
}

Status hipMemcpyDtoD(void *to, const void *from, size_t bytes) {
  return call(__func__, [&] { copy_on_device(to, from, bytes, null_stream); });
}

Status hipMemcpyDtoDAsync(void *to, const void *from, size_t bytes, Handle stream) {
  return call(__func__, [&] { copy_on_device(to, from, bytes, stream); });
}

Status hipMemcpyPeer(void *to, int target, const void *from, int source, size_t bytes) {
  return call(__func__, [&] { copy_to_peer(to, target, from, source, bytes, null_stream); });
}

Status hipMemcpyPeerAsync(void *to, int target, const void *from, int source, size_t bytes,
                          Handle stream) {
  return call(__func__, [&] { copy_to_peer(to, target, from, source, bytes, stream); });
}

Status hipMemsetD8(void *to, unsigned char value, size_t count) {
  return call(__func__, [&] { fill(to, value, count, null_stream, false); });
}

Status hipMemsetD8Async(void *to, unsigned char value, size_t count, Handle stream) {
  return call(__func__, [&] { fill(to, value, count, stream, true); });
}

Status hipMemsetD16(void *to, unsigned short value, size_t count) {
  return call(__func__, [&] { fill(to, value, count, null_stream, false); });
}

Status hipMemsetD16Async(void *to, unsigned short value, size_t count, Handle stream) {
  return call(__func__, [&] { fill(to, value, count, stream, true); });
}

Status hipMemsetD32(void *to, int value, size_t count) {
  return call(__func__, [&] { fill(to, value, count, null_stream, false); });
}

Status hipMemsetD32Async(void *to, int value, size_t count, Handle stream) {
  return call(__func__, [&] { fill(to, value, count, stream, true); });
}

} // extern "C"
} // namespace stand_in
