// Commands: work that is checked once, for the current device, and can then be queued many times,
// as a graph's nodes are. Callers must hold the big lock.
#pragma once

#include "device/abi.h"
#include "scheduler.h"

namespace stand_in {

// hipMemcpyKind.
enum Direction : int { HostToDevice = 1, DeviceToHost, DeviceToDevice, Inferred };

struct Rows {
  size_t to_pitch, from_pitch, width, count;
};

using Command = std::function<void(Stream &)>;

Command launching(Handle function, Triple grid, Triple block, void *const *values);
Command copying(void *to, const void *from, Rows rows, Direction direction);
Command filling(void *to, unsigned value, size_t size, size_t count);
Command recording(Handle event);

} // namespace stand_in
