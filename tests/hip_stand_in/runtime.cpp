// Starting up and shutting down, errors, and choosing and connecting devices.
#include "runtime.h"

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <numeric>
#include <string>
#include <unistd.h>
#include <vector>

namespace stand_in {
namespace {

bool initialized, shut_down;
bool peer_access[max_devices][max_devices];
thread_local int current;
thread_local Status last_error;

// Filters `devices` by a list such as HIP_VISIBLE_DEVICES.
std::vector<int> visible(const char *list, const std::vector<int> &devices) {
  if (!list)
    return devices;
  std::vector<int> kept;
  for (char *end; kept.size() < devices.size(); list = end + (*end == ',')) {
    size_t index = strtoul(list, &end, 10);
    if (end == list || index >= devices.size())
      break;
    kept.push_back(devices[index]);
  }
  return kept;
}

// The machine's number for each device that this process sees.
const std::vector<int> &machine_numbers() {
  static const auto &devices = *new std::vector<int>([] {
    long present = setting("STAND_IN_DEVICES", 2);
    if (present < 0 || present > max_devices)
      die("stand-in: STAND_IN_DEVICES is not from 0 to %d\n", max_devices);
    std::vector<int> all(present);
    std::iota(all.begin(), all.end(), 0);
    const char *hip = getenv("HIP_VISIBLE_DEVICES");
    return visible(hip ? hip : getenv("CUDA_VISIBLE_DEVICES"),
                   visible(getenv("ROCR_VISIBLE_DEVICES"), all));
  }());
  return devices;
}

void set_peer_access(int peer, bool enabled, Status if_so_already) {
  require_device(peer);
  require(peer != current, InvalidDevice);
  require(peer_access[current][peer] != enabled, if_so_already);
  peer_access[current][peer] = enabled;
}

} // namespace

std::mutex &big_lock() {
  // State is never destroyed, here or elsewhere, since work may still be running at exit.
  static auto &lock = *new std::mutex;
  return lock;
}

int device_count() { return machine_numbers().size(); }

bool current_device_is(const char *name) {
  const char *folder = getenv("STAND_IN_STATES");
  return folder &&
         access((folder + ("/" + std::to_string(machine_numbers()[current])) + "." + name).c_str(),
                F_OK) == 0;
}

void require_device(int device) { require(0 <= device && device < device_count(), InvalidDevice); }

int current_device() { return current; }

bool has_peer_access(int device, int peer) { return device == peer || peer_access[device][peer]; }

long setting(const char *name, long otherwise) {
  const char *text = getenv(name);
  if (!text || !*text)
    return otherwise;
  char *end;
  long value = strtol(text, &end, 10);
  if (*end)
    die("stand-in: %s is not a number\n", name);
  return value;
}

void die(const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  // This avoids stdio, whose locks a faulting thread may hold.
  [[maybe_unused]] auto written = write(STDERR_FILENO, text, strlen(text));
  abort();
}

void memory_fault(int device, const void *address) {
  die("Memory access fault by GPU node-%d (Agent handle: %p) on address %p. Reason: Page not "
      "present or supervisor privilege.\n",
      device + 1, static_cast<void *>(peer_access[device]), address);
}

void require_initialized() { require(initialized, NotInitialized); }

void log_call(const char *name, int status) {
  static const char *path = getenv("STAND_IN_LOG");
  static const int log = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
  if (log >= 0)
    dprintf(log, "%s device=%d status=%d\n", name, current, status);
}

Status conclude(const char *name, Status status) {
  log_call(name, status);
  if (status != Success && status != NotReady)
    last_error = status;
  return status;
}

extern "C" {

Status hipInit(unsigned flags) {
  std::lock_guard<std::mutex> held(big_lock());
  Status usual = flags != 0 ? InvalidValue : device_count() == 0 ? NoDevice : Success;
  auto status = static_cast<Status>(setting("STAND_IN_INIT_ERROR", usual));
  if (status == Success && !initialized) {
    initialized = true;
    atexit([] {
      shut_down = true;
      log_call("exit_handler", Success);
      switch (setting("STAND_IN_EXIT_HANDLER", 0)) {
      case 1:
        raise(SIGSEGV);
        break;
      case 2:
        pause();
        break;
      case 3:
        _exit(0);
      }
    });
  }
  return conclude(__func__, status);
}

void __hipUnregisterFatBinary(void **) {
  log_call(__func__, Success);
  if (shut_down && setting("STAND_IN_CRASH_AT_EXIT", 0))
    raise(SIGSEGV);
}

Status hipGetLastError() {
  Status status = last_error;
  last_error = Success;
  return status;
}

const char *hipGetErrorName(Status status) {
#define NAME(status)                                                                               \
  case status:                                                                                     \
    return "hipError" #status
  switch (status) {
    NAME(InvalidValue);
    NAME(OutOfMemory);
    NAME(NotInitialized);
    NAME(InvalidConfiguration);
    NAME(InvalidPitchValue);
    NAME(InsufficientDriver);
    NAME(NoDevice);
    NAME(InvalidDevice);
    NAME(InvalidImage);
    NAME(NoBinaryForGpu);
    NAME(UnsupportedLimit);
    NAME(InvalidHandle);
    NAME(NotFound);
    NAME(NotReady);
    NAME(PeerAccessAlreadyEnabled);
    NAME(PeerAccessNotEnabled);
    NAME(LaunchFailure);
  case Success:
    return "hipSuccess";
  default:
    return "hipErrorUnknown";
  }
#undef NAME
}

Status hipRuntimeGetVersion(int *version) {
  return call(__func__, [&] { *version = 60342134; });
}

Status hipGetDeviceCount(int *count) {
  return call(__func__, [&] { *count = device_count(); });
}

Status hipSetDevice(int device) {
  return call(__func__, [&] {
    require_device(device);
    current = device;
  });
}

Status hipDeviceCanAccessPeer(int *can, int device, int peer) {
  return call(__func__, [&] {
    require_device(device);
    require_device(peer);
    *can = device != peer;
  });
}

Status hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, InvalidValue);
    set_peer_access(peer, true, PeerAccessAlreadyEnabled);
  });
}

Status hipDeviceDisablePeerAccess(int peer) {
  return call(__func__, [&] { set_peer_access(peer, false, PeerAccessNotEnabled); });
}

} // extern "C"
} // namespace stand_in
