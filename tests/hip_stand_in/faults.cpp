// Signal handlers that report a kernel's crash in ROCm's words.
#include "faults.h"
#include "runtime.h"

#include <csignal>

namespace stand_in {
namespace {

thread_local int running_device = -1;
struct sigaction old_actions[NSIG];

void on_crash(int signal, siginfo_t *info, void *) {
  if (running_device < 0) {
    // The instruction runs again, and crashes into the old handler.
    sigaction(signal, &old_actions[signal], nullptr);
    if (info->si_code <= 0)
      raise(signal);
  } else if (signal == SIGSEGV || signal == SIGBUS) {
    memory_fault(running_device, info->si_addr);
  } else {
    die(":0:rocdevice.cpp            :2984: Callback: Queue %p aborting with error : "
        "HSA_STATUS_ERROR_EXCEPTION: An HSAIL operation resulted in a hardware exception. "
        "code: 0x1016\n",
        static_cast<void *>(&running_device));
  }
}

void install_handlers() {
  struct sigaction action = {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE})
    sigaction(signal, &action, &old_actions[signal]);
}

} // namespace

DeviceThread::DeviceThread(int device) {
  static std::once_flag installed;
  std::call_once(installed, install_handlers);
  stack_t stack = {signal_stack, 0, sizeof signal_stack};
  sigaltstack(&stack, nullptr);
  running_device = device;
}

DeviceThread::~DeviceThread() {
  running_device = -1;
  stack_t none = {nullptr, SS_DISABLE, 0};
  sigaltstack(&none, nullptr);
}

} // namespace stand_in
