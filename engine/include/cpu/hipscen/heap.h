// malloc, free, new and delete on the CPU device's heap. The linker's --wrap sends calls here.
#pragma once

#include <hipscen/threads.h>

extern "C" {

void *malloc(size_t) noexcept;
void free(void *) noexcept;
void *__real_malloc(size_t) noexcept;
void __real_free(void *) noexcept;

// `fiber` is null outside a kernel. A host object's constructor or destructor gets the host's heap.
void *__wrap_malloc(size_t bytes) noexcept {
  if (!hipscen::fiber)
    return __real_malloc(bytes);
  return reinterpret_cast<void *>(hipscen::ask(hipscen::Kind::allocate, bytes));
}

void __wrap_free(void *start) noexcept {
  if (!hipscen::fiber)
    __real_free(start);
  else if (start)
    hipscen::ask(hipscen::Kind::release, reinterpret_cast<uintptr_t>(start));
}

// As on a GPU, `new` gives null when the heap is full.
void *__wrap__Znwm(size_t) noexcept __attribute__((alias("__wrap_malloc")));
void *__wrap__Znam(size_t) noexcept __attribute__((alias("__wrap_malloc")));
void *__wrap__ZnwmRKSt9nothrow_t(size_t) noexcept __attribute__((alias("__wrap_malloc")));
void *__wrap__ZnamRKSt9nothrow_t(size_t) noexcept __attribute__((alias("__wrap_malloc")));
void __wrap__ZdlPv(void *) noexcept __attribute__((alias("__wrap_free")));
void __wrap__ZdaPv(void *) noexcept __attribute__((alias("__wrap_free")));
void __wrap__ZdlPvm(void *) noexcept __attribute__((alias("__wrap_free")));
void __wrap__ZdaPvm(void *) noexcept __attribute__((alias("__wrap_free")));
}
