// The built-ins that hiprtc 6 declares for every program, as far as the tests need them. Like the
// real hiprtc, this has no assert, hipThreadIdx_x or uint8_t.
#pragma once
#pragma GCC system_header

#include "abi.h"
#include "atomics.h"
#include "maths.h"

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIPCC_RTC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_AMD__ 1
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 3

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
// One no-op before the kernel for each thread: this attribute leaves a number that the runtime
// can read, and takes any constant expression.
#define __launch_bounds__(threads, ...) __attribute__((patchable_function_entry(threads, threads)))
// The threads of a block are fibers on one host thread.
#define __shared__ thread_local

using size_t = __SIZE_TYPE__;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long long;
using uint64_t = unsigned long long;

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

namespace stand_in {

static thread_local const Thread *self;

template <class Type> constexpr bool is_pointer = false;
template <class Type> constexpr bool is_pointer<Type *> = true;

template <class... Types> struct Signature {
  // Braces evaluate their arguments in order, which a call does not.
  Signature(void (*kernel)(Types...), Types... arguments) { kernel(arguments...); }

  static void run(void (*address)(), const Thread *thread, void *const *arguments) {
    self = thread;
    Signature{reinterpret_cast<void (*)(Types...)>(address),
              *static_cast<Types *>(*arguments++)...};
  }
};

template <class... Types> bool describe(void (*address)(Types...), Kernel *kernel) {
  static const Parameter parameters[] = {{sizeof(Types), is_pointer<Types>}..., {0, false}};
  *kernel = {reinterpret_cast<void (*)()>(address), Signature<Types...>::run, parameters};
  return true;
}

} // namespace stand_in

#define threadIdx (stand_in::self->thread_index)
#define blockIdx (stand_in::self->block_index)
#define blockDim (stand_in::self->block_size)
#define gridDim (stand_in::self->grid_size)
constexpr int warpSize = 64;

inline void __syncthreads() {
  const stand_in::Thread *thread = stand_in::self;
  thread->barrier();
  stand_in::self = thread;
}

// These tick at the device's clock rate of 2.1 GHz, and at 100 MHz.
inline long long clock64() { return stand_in::self->nanoseconds() / 10 * 21; }
inline long long wall_clock64() { return stand_in::self->nanoseconds() / 10; }

// hipscen looks for `hidden_hostcall_buffer` in a code object to tell whether its kernels print.
// A real one has it in its metadata, and this one has it in a symbol's name.
inline int printf(const char *format, ...) __asm__("printf_with_hidden_hostcall_buffer");
inline int printf(const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  int length = stand_in::self->print(format, arguments);
  __builtin_va_end(arguments);
  return length;
}

inline void abort() { __builtin_trap(); }

inline void __assert_fail(const char *condition, const char *file, unsigned line,
                          const char *function) {
  stand_in::self->print_error("%s:%u: %s: Device-side assertion `%s' failed.\n", file, line,
                              function, condition);
  __builtin_trap();
}

inline void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
inline void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
