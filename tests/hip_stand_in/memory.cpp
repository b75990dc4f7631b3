// Allocations, copies and fills.
#include "memory.h"
#include "graphs.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace stand_in {
namespace {

constexpr Handle null_stream = 0;
constexpr unsigned portable_and_mapped = 3, coherent = 1u << 30, non_coherent = 1u << 31;
constexpr unsigned attach_global = 1;
constexpr int host_device = -1;

enum Kind { Device, Pinned, Managed };

struct Allocation {
  size_t bytes;
  int device;
  Kind kind;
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
  require(allocation && allocation->kind == Device, InvalidValue);
  return allocation->device;
}

bool is_pageable(const void *host_address, size_t bytes) {
  const Allocation *allocation = holder(host_address, bytes);
  require(host_address && (!allocation || allocation->kind == Pinned), InvalidValue);
  return !allocation;
}

size_t free_bytes(Kind kind) {
  size_t left = kind == Device && current_device_is("full") ? 1 << 20 : memory_per_device;
  for (auto &[base, other] : allocations)
    if (other.device == current_device() && other.kind == kind)
      left -= std::min(left, other.bytes);
  return left;
}

void *allocate(size_t bytes, Kind kind) {
  require(!current_device_is("dead"), LaunchFailure);
  while (current_device_is("stuck"))
    sleep(1);
  if (bytes == 0)
    return nullptr;
  require(bytes <= free_bytes(kind), OutOfMemory);
  // As on a GPU, a small overrun stays within the last page and does not fault.
  size_t size = whole_pages(bytes), fence = getpagesize();
  void *mapping = mmap(nullptr, size + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(mapping != MAP_FAILED, OutOfMemory);
  char *base = static_cast<char *>(mapping) + fence;
  require(mprotect(base, size, PROT_READ | PROT_WRITE) == 0, OutOfMemory);
  memset(base, 0xa5, size);
  allocations[base] = {bytes, current_device(), kind};
  return base;
}

// Waits for the memory's own device only. Other devices' work that still needs it will fault.
void release(void *address, bool is_pinned) {
  if (!address)
    return;
  auto find = [&] {
    auto found = allocations.find(static_cast<char *>(address));
    require(found != allocations.end() && (found->second.kind == Pinned) == is_pinned,
            InvalidValue);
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

// Checks a copy's arguments, and returns whether the host must wait for the copy.
bool check_rows(void *to, const void *from, Rows rows, Direction direction, bool is_async) {
  require(rows.width <= std::min(rows.to_pitch, rows.from_pitch), InvalidPitchValue);
  require(to && from && HostToDevice <= direction && direction <= Inferred, InvalidValue);
  bool host_waits = false;
  auto check_side = [&](const void *address, size_t pitch, bool is_host) {
    require(rows.count - 1 <= memory_per_device / pitch, InvalidValue);
    const Allocation *allocation = holder(address, (rows.count - 1) * pitch + rows.width);
    Kind kind = allocation ? allocation->kind : Pinned;
    require(direction == Inferred || kind == (is_host ? Pinned : Device), InvalidValue);
    host_waits |= !allocation || (kind != Device && !is_async);
  };
  check_side(to, rows.to_pitch, direction == DeviceToHost);
  check_side(from, rows.from_pitch, direction == HostToDevice);
  return host_waits;
}

void copy_rows(void *to, const void *from, Rows rows, Direction direction, Stream &stream,
               bool is_async) {
  if (rows.width == 0 || rows.count == 0)
    return;
  bool host_waits = check_rows(to, from, rows, direction, is_async);
  WorkRef work = submit(stream, [=] {
    for (size_t row = 0; row < rows.count; ++row)
      memcpy(static_cast<char *>(to) + row * rows.to_pitch,
             static_cast<const char *>(from) + row * rows.from_pitch, rows.width);
  });
  if (host_waits)
    wait_for(work);
}

const Allocation &check_fill(void *to, size_t size, size_t count) {
  require(count <= memory_per_device, InvalidValue);
  const Allocation *allocation = holder(to, count * size);
  require(allocation && reinterpret_cast<uintptr_t>(to) % size == 0, InvalidValue);
  require(is_reachable(current_device(), to), PeerAccessNotEnabled);
  return *allocation;
}

// Even a synchronous fill waits only for pinned memory.
template <class Value>
void fill(void *to, Value value, size_t count, Stream &stream, bool is_async) {
  bool host_waits = check_fill(to, sizeof(Value), count).kind == Pinned && !is_async;
  WorkRef work = submit(stream, [=] { std::fill_n(static_cast<Value *>(to), count, value); });
  if (host_waits)
    wait_for(work);
}

} // namespace

void adopt_variables(const void *start, size_t bytes) {
  allocations[static_cast<const char *>(start)] = {bytes, current_device(), Device};
}

void forget_variables(const void *start) { allocations.erase(static_cast<const char *>(start)); }

bool is_reachable(int device, const void *address) {
  const Allocation *allocation = holder(address, 0);
  return allocation && (allocation->kind != Device || has_peer_access(device, allocation->device));
}

Command copying(void *to, const void *from, Rows rows, Direction direction) {
  require(rows.width != 0 && rows.count != 0, InvalidValue);
  check_rows(to, from, rows, direction, true);
  // Each launch checks that both allocations are still there. With `Inferred`, freed memory would
  // otherwise be taken for pageable memory.
  auto known = [=] { return std::pair(holder(to, 0), holder(from, 0)); };
  return [=, at_first = known()](Stream &stream) {
    require(known() == at_first, InvalidValue);
    copy_rows(to, from, rows, direction, stream, true);
  };
}

Command filling(void *to, unsigned value, size_t size, size_t count) {
  require(count != 0 && (size == 1 || size == 2 || size == 4), InvalidValue);
  check_fill(to, size, count);
  return [=](Stream &stream) {
    if (size == 1)
      fill(to, uint8_t(value), count, stream, true);
    else if (size == 2)
      fill(to, uint16_t(value), count, stream, true);
    else
      fill(to, value, count, stream, true);
  };
}

extern "C" {

Status hipMemGetInfo(size_t *free, size_t *total) {
  return call(__func__, [&] { *free = free_bytes(Device), *total = memory_per_device; });
}

Status hipMalloc(void **address, size_t bytes) {
  return call(__func__, [&] { *address = allocate(bytes, Device); });
}

Status hipHostMalloc(void **address, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    unsigned coherence = flags & ~portable_and_mapped;
    require(coherence == 0 || coherence == coherent || coherence == non_coherent, InvalidValue);
    *address = allocate(bytes, Pinned);
  });
}

Status hipMallocManaged(void **address, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require(flags == attach_global && bytes != 0, InvalidValue);
    *address = allocate(bytes, Managed);
  });
}

Status hipMemPrefetchAsync(const void *address, size_t bytes, int device, Handle stream) {
  return call(__func__, [&] {
    const Allocation *allocation = holder(address, bytes);
    require(allocation && allocation->kind == Managed && bytes != 0, InvalidValue);
    if (device != host_device)
      require_device(device);
    submit(*current_stream(stream), nullptr);
  });
}

Status hipFree(void *address) {
  return call(__func__, [&] { release(address, false); });
}

Status hipHostFree(void *address) {
  return call(__func__, [&] { release(address, true); });
}

Status hipMemcpy(void *to, const void *from, size_t bytes, Direction direction) {
  Rows row = {bytes, bytes, bytes, 1};
  return call(__func__,
              [&] { copy_rows(to, from, row, direction, *current_stream(null_stream), false); });
}

Status hipMemcpyAsync(void *to, const void *from, size_t bytes, Direction direction,
                      Handle stream) {
  Rows row = {bytes, bytes, bytes, 1};
  return call(__func__,
              [&] { copy_rows(to, from, row, direction, *current_stream(stream), true); });
}

Status hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                   size_t count, Direction direction) {
  Rows rows = {to_pitch, from_pitch, width, count};
  return call(__func__,
              [&] { copy_rows(to, from, rows, direction, *current_stream(null_stream), false); });
}

Status hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t width, size_t count, Direction direction, Handle stream) {
  Rows rows = {to_pitch, from_pitch, width, count};
  return call(__func__,
              [&] { copy_rows(to, from, rows, direction, *current_stream(stream), true); });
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
  return call(__func__, [&] { fill(to, value, count, *current_stream(null_stream), false); });
}

Status hipMemsetD8Async(void *to, unsigned char value, size_t count, Handle stream) {
  return call(__func__, [&] { fill(to, value, count, *current_stream(stream), true); });
}

Status hipMemsetD16(void *to, unsigned short value, size_t count) {
  return call(__func__, [&] { fill(to, value, count, *current_stream(null_stream), false); });
}

Status hipMemsetD16Async(void *to, unsigned short value, size_t count, Handle stream) {
  return call(__func__, [&] { fill(to, value, count, *current_stream(stream), true); });
}

Status hipMemsetD32(void *to, int value, size_t count) {
  return call(__func__, [&] { fill(to, value, count, *current_stream(null_stream), false); });
}

Status hipMemsetD32Async(void *to, int value, size_t count, Handle stream) {
  return call(__func__, [&] { fill(to, value, count, *current_stream(stream), true); });
}

} // extern "C"
} // namespace stand_in
