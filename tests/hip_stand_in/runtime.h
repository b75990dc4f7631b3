// What every entry point shares: statuses, the devices, and the one lock.
#pragma once

#include <cstddef>
#include <mutex>

namespace stand_in {

// hipError_t.
enum Status {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidConfiguration = 9,
  InvalidPitchValue = 12,
  InsufficientDriver = 35,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidImage = 200,
  NoBinaryForGpu = 209,
  UnsupportedLimit = 215,
  InvalidHandle = 400,
  NotFound = 500,
  NotReady = 600,
  PeerAccessAlreadyEnabled = 704,
  PeerAccessNotEnabled = 705,
  LaunchFailure = 719,
};

constexpr const char *target = "gfx942:sramecc+:xnack-";
constexpr int max_devices = 64;
constexpr size_t memory_per_device = size_t{4} << 30;
constexpr unsigned max_threads_per_block = 1024;

// Guards all of the runtime's state. It is released only to wait, and while work runs.
std::mutex &big_lock();

int device_count();
void require_device(int device);
// The calling thread's device, which starts as 0.
int current_device();
// Whether the folder STAND_IN_STATES has a file such as `0.dead` for the current device.
bool current_device_is(const char *state);
bool has_peer_access(int device, int peer);

// The environment variable as a number.
long setting(const char *name, long otherwise);

// Ends the call in progress with `status` unless `condition` holds.
inline void require(bool condition, Status status) {
  if (!condition)
    throw status;
}

// Ends the process, as ROCm does, with this on stderr and stdout not flushed.
[[noreturn]] __attribute__((format(printf, 1, 2))) void die(const char *format, ...);
[[noreturn]] void memory_fault(int device, const void *address);

void require_initialized();
void log_call(const char *name, int status);
// Logs a call, and keeps its status for hipGetLastError.
Status conclude(const char *name, Status status);

// Runs the body of an entry point.
template <class Body> Status call(const char *name, Body body) {
  std::lock_guard<std::mutex> held(big_lock());
  try {
    require_initialized();
    body();
    return conclude(name, Success);
  } catch (Status status) {
    return conclude(name, status);
  }
}

} // namespace stand_in
