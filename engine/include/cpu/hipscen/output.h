// printf and assert on the CPU device. These replace the C library's functions within the module,
// so <cstdio> and <cassert> need no stand-ins.
#pragma once

#include <hipscen/abi.h>
#include <hipscen/heap.h>
#include <hipscen/language.h>

extern "C" inline __attribute__((format(printf, 1, 2))) int printf(const char *format, ...) {
  // With no fiber, the caller is a host object's constructor or destructor, and not device code.
  if (!hipscen::fiber)
    return 0;
  char line[512];
  char *text = line;
  __builtin_va_list values;
  __builtin_va_start(values, format);
  const int length = __builtin_vsnprintf(line, sizeof line, format, values);
  __builtin_va_end(values);
  if (length >= static_cast<int>(sizeof line)) {
    const size_t size = static_cast<size_t>(length) + 1;
    text = static_cast<char *>(__real_malloc(size));
    __builtin_va_start(values, format);
    if (text)
      __builtin_vsnprintf(text, size, format, values);
    __builtin_va_end(values);
  }
  // A null text tells the device that output was lost.
  hipscen::print(length < 0 ? nullptr : text, static_cast<size_t>(length));
  if (text != line)
    __real_free(text);
  return length;
}

// The compiler would turn some calls of its own built-in into the C library's puts.
#define __builtin_printf printf

extern "C" inline
    __attribute__((noreturn)) void __assert_fail(const char *expression, const char *file,
                                                 unsigned line, const char *function) noexcept {
  const hipscen::Assertion assertion{
      expression, file, function, line, {threadIdx.x, threadIdx.y, threadIdx.z}};
  hipscen::report(assertion);
  __builtin_trap();
}

extern "C" __attribute__((noreturn)) void abort() noexcept;

[[noreturn]] static inline void __trap() { __builtin_trap(); }
