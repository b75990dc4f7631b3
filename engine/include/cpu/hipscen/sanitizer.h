// Reports a module's accesses to the sanitizer, in engine/device/cpu/sanitizer/checker/hooks.rs.
// engine/compile/host/sanitize.rs sends the calls of the compiler's own sanitizers here.
#pragma once

#include <hipscen/ordering.h>

namespace hipscen::sanitizer {

// The mode of an access: one of the first six kinds, with any of the flags that follow.
enum Mode : uint32_t {
  read,
  write,
  volatile_read,
  volatile_write,
  atomic_read,
  atomic_write,
  // Added to an atomic's kind if its scope is only the block.
  for_block = 2,
  whole = 1 << 3,    // Of a whole struct or array, and so perhaps of padding.
  blind = 1 << 4,    // An atomic write that does not depend on the old value.
  compares = 1 << 5, // An atomic that may follow a plain read of the value that it expects.
};

// The device's callbacks. Each takes the calling hook's stack frame, to locate the user's code.
struct Checks {
  void (*enter)(const void *frame);
  void (*access)(const void *frame, uint32_t mode, const void *address, size_t size);
  void (*copy)(const void *frame, void *to, const void *from, size_t size);
  void (*fence)(const void *frame, bool is_wide);
  void (*misaligned)(const void *frame, const void *address, size_t alignment);
  void (*bad_index)(const void *frame, int64_t index, const char *array_type, uint32_t column);
};

// Null while the constructors of host objects run.
static const Checks *checks;

// The next four structs are UBSan's descriptions of a failed check.
struct Place {
  const char *file;
  uint32_t line, column;
};

struct Type {
  uint16_t kind;
  // For an integer: bit 0 says whether it is signed, and the rest is log2 of its width.
  uint16_t details;
  char name[1];
};

struct Subscript {
  Place place;
  const Type *array, *index;
};

struct Dereference {
  Place place;
  const Type *type;
  unsigned char log_alignment;
};

} // namespace hipscen::sanitizer

#ifdef __clang__
#define HIPSCEN_HOOK                                                                               \
  extern "C" __attribute__((disable_sanitizer_instrumentation, no_sanitize("undefined")))
#else
#define HIPSCEN_HOOK extern "C" __attribute__((no_sanitize("thread,undefined")))
#endif

// The helpers are macros, since this is compiled unoptimised and every extra call would cost time.
#define HIPSCEN_TELL(check, ...)                                                                   \
  (checks ? checks->check(__builtin_frame_address(0), ##__VA_ARGS__) : void())

#if defined(HIPSCEN_LOCKSTEP) && defined(HIPSCEN_VOLATILE)
#define HIPSCEN_YIELD(address, size) before_volatile(address, size)
#else
#define HIPSCEN_YIELD(address, size)
#endif

#define HIPSCEN_ACCESS(kind, size, flags)                                                          \
  HIPSCEN_HOOK void hipscen_check_##kind##size(void *address) {                                    \
    HIPSCEN_TELL(access, kind | flags, address, size);                                             \
  }                                                                                                \
  HIPSCEN_HOOK void hipscen_check_volatile_##kind##size(void *address) {                           \
    HIPSCEN_YIELD(address, size);                                                                  \
    HIPSCEN_TELL(access, volatile_##kind | flags, address, size);                                  \
  }

#define HIPSCEN_ACCESSES(kind)                                                                     \
  HIPSCEN_ACCESS(kind, 1, 0)                                                                       \
  HIPSCEN_ACCESS(kind, 2, 0)                                                                       \
  HIPSCEN_ACCESS(kind, 4, 0)                                                                       \
  HIPSCEN_ACCESS(kind, 8, 0)                                                                       \
  HIPSCEN_ACCESS(kind, 16, whole)                                                                  \
  HIPSCEN_HOOK void hipscen_check_##kind##_range(void *address, size_t size) {                     \
    HIPSCEN_TELL(access, kind | whole, address, size);                                             \
  }

#define HIPSCEN_TELL_ATOMIC(mode, order)                                                           \
  if ((mode) & write && (order & 0xff) >= __ATOMIC_RELEASE)                                        \
    HIPSCEN_TELL(fence, true);                                                                     \
  HIPSCEN_TELL(access, (mode) + (atomic_scope == 0) * for_block, cell, sizeof *cell)

#define HIPSCEN_UPDATE(Word, bits, name, operation, flags)                                         \
  HIPSCEN_HOOK Word hipscen_check_atomic##bits##_##name(Word *cell, Word value, int order) {       \
    HIPSCEN_TELL_ATOMIC(atomic_write | flags, order);                                              \
    return __atomic_##operation(cell, value, __ATOMIC_SEQ_CST);                                    \
  }

// A compare-and-swap that fails counts only as a read, as when a thread spins on a lock.
#define HIPSCEN_COMPARE(Word, expected)                                                            \
  HIPSCEN_TELL_ATOMIC(atomic_read | compares, order);                                              \
  Word found = __atomic_load_n(cell, __ATOMIC_SEQ_CST);                                            \
  if (found == expected) {                                                                         \
    HIPSCEN_TELL_ATOMIC(atomic_write | blind, order);                                              \
    __atomic_compare_exchange_n(cell, &found, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);   \
  }

#define HIPSCEN_COMPARE_IN_PLACE(Word, bits, name)                                                 \
  HIPSCEN_HOOK bool hipscen_check_atomic##bits##_##name(Word *cell, Word *expected, Word value,    \
                                                        int order) {                               \
    HIPSCEN_COMPARE(Word, *expected)                                                               \
    return found == *expected || (*expected = found, false);                                       \
  }

#define HIPSCEN_ATOMICS(Word, bits)                                                                \
  HIPSCEN_HOOK Word hipscen_check_atomic##bits##_load(Word *cell, int order) {                     \
    HIPSCEN_TELL_ATOMIC(atomic_read | compares, order);                                            \
    return __atomic_load_n(cell, __ATOMIC_SEQ_CST);                                                \
  }                                                                                                \
  HIPSCEN_HOOK Word hipscen_check_atomic##bits##_compare_exchange_val(Word *cell, Word expected,   \
                                                                      Word value, int order) {     \
    HIPSCEN_COMPARE(Word, expected)                                                                \
    return found;                                                                                  \
  }                                                                                                \
  HIPSCEN_COMPARE_IN_PLACE(Word, bits, compare_exchange_strong)                                    \
  HIPSCEN_COMPARE_IN_PLACE(Word, bits, compare_exchange_weak)                                      \
  HIPSCEN_UPDATE(Word, bits, store, exchange_n, blind)                                             \
  HIPSCEN_UPDATE(Word, bits, exchange, exchange_n, blind)                                          \
  HIPSCEN_UPDATE(Word, bits, fetch_add, fetch_add, 0)                                              \
  HIPSCEN_UPDATE(Word, bits, fetch_sub, fetch_sub, 0)                                              \
  HIPSCEN_UPDATE(Word, bits, fetch_and, fetch_and, 0)                                              \
  HIPSCEN_UPDATE(Word, bits, fetch_or, fetch_or, 0)                                                \
  HIPSCEN_UPDATE(Word, bits, fetch_xor, fetch_xor, 0)                                              \
  HIPSCEN_UPDATE(Word, bits, fetch_nand, fetch_nand, 0)

namespace hipscen::sanitizer {

HIPSCEN_HOOK __attribute__((visibility("default"))) void
hipscen_attach_sanitizer(const Checks *given) {
  checks = given;
}

HIPSCEN_HOOK void hipscen_check_func_entry() { HIPSCEN_TELL(enter); }

HIPSCEN_ACCESSES(read)
HIPSCEN_ACCESSES(write)
HIPSCEN_HOOK void hipscen_check_vptr_read(void *cell) { HIPSCEN_TELL(access, read, cell, 8); }
HIPSCEN_HOOK void hipscen_check_vptr_update(void *cell) { HIPSCEN_TELL(access, write, cell, 8); }

HIPSCEN_ATOMICS(uint8_t, 8)
HIPSCEN_ATOMICS(uint16_t, 16)
HIPSCEN_ATOMICS(uint32_t, 32)
HIPSCEN_ATOMICS(uint64_t, 64)

// `__threadfence_block` is a signal fence, and the wider fences are thread fences.
HIPSCEN_HOOK void hipscen_check_atomic_signal_fence() { HIPSCEN_TELL(fence, false); }
HIPSCEN_HOOK void hipscen_check_atomic_thread_fence() {
  HIPSCEN_TELL(fence, true);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// The linker's --wrap makes these the C library's own functions.
extern "C" void *__real_memmove(void *, const void *, size_t) noexcept;
extern "C" void *__real_memset(void *, int, size_t) noexcept;

HIPSCEN_HOOK void *__wrap_memmove(void *to, const void *from, size_t size) noexcept {
  HIPSCEN_TELL(copy, to, from, size);
  return __real_memmove(to, from, size);
}
extern "C" void *__wrap_memcpy(void *, const void *, size_t) noexcept
    __attribute__((alias("__wrap_memmove")));

HIPSCEN_HOOK void *__wrap_memset(void *to, int value, size_t size) noexcept {
  HIPSCEN_TELL(access, write, to, size);
  return __real_memset(to, value, size);
}

HIPSCEN_HOOK void hipscen_check_alignment(const void *address, size_t alignment) {
  if (reinterpret_cast<uintptr_t>(address) & (alignment - 1))
    HIPSCEN_TELL(misaligned, address, alignment);
}

HIPSCEN_HOOK void hipscen_check_type_mismatch_v1(const Dereference *use, const void *address) {
  HIPSCEN_TELL(misaligned, address, size_t{1} << use->log_alignment);
}

HIPSCEN_HOOK void hipscen_check_out_of_bounds(const Subscript *use, uint64_t index) {
  const unsigned bits = 1u << (use->index->details >> 1), spare = bits < 64 ? 64 - bits : 0;
  if (use->index->details & 1)
    index = static_cast<int64_t>(index << spare) >> spare;
  HIPSCEN_TELL(bad_index, index, use->array->name, use->place.column);
}

} // namespace hipscen::sanitizer

#undef HIPSCEN_ATOMICS
#undef HIPSCEN_COMPARE_IN_PLACE
#undef HIPSCEN_COMPARE
#undef HIPSCEN_UPDATE
#undef HIPSCEN_TELL_ATOMIC
#undef HIPSCEN_ACCESSES
#undef HIPSCEN_ACCESS
#undef HIPSCEN_YIELD
#undef HIPSCEN_TELL
#undef HIPSCEN_HOOK

// Sends the built-ins to the hooks. g++ would inline them unchecked, and clang's calls would look
// like copies of structs.
#define __builtin_memcpy ::hipscen::sanitizer::__wrap_memmove
#define __builtin_memmove ::hipscen::sanitizer::__wrap_memmove
#define __builtin_memset ::hipscen::sanitizer::__wrap_memset
