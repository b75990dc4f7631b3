// Turns a crash in a device's work into ROCm's last words.
#pragma once

namespace stand_in {

// While this lives, a crash on this thread is the device's. Any other goes to the old handler.
class DeviceThread {
public:
  explicit DeviceThread(int device);
  ~DeviceThread();

private:
  // A kernel that overflows its stack leaves the handler none.
  alignas(16) char signal_stack[64 << 10];
};

} // namespace stand_in
