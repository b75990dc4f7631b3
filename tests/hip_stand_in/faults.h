// Turns a crash in a device's work into ROCm's message and abort.
#pragma once

namespace stand_in {

// While this object lives, a crash on its thread is reported as the device's. A crash on another
// thread goes to the earlier handler.
class DeviceThread {
public:
  explicit DeviceThread(int device);
  ~DeviceThread();

private:
  // The handler needs its own stack, since the crash may be a stack overflow.
  alignas(16) char signal_stack[64 << 10];
};

} // namespace stand_in
