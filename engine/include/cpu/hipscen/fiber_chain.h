// Switches stacks between GPU threads (fibers) on the CPU device. In this "fiber chain", a thread
// that waits switches straight to the next, and only the last switches to the device's scheduler.
// engine/device/cpu/threads/block/chain.rs is the other half.
//
// The switch is inline, and ends in a jump. So the compiler saves only what is live, and the
// processor predicts where it goes, which it cannot do for a return on another stack.
#pragma once

#include <hipscen/abi.h>

namespace hipscen {

struct alignas(64) Fiber {
  void *stack, *frame, *code;
  Fiber *next;
  // The call that the thread is waiting in, and the device's answer.
  Kind kind;
  Company company;
  uint64_t lanes, value, operand;
};

static thread_local Fiber *home;

#ifdef __AVX512F__
#define HIPSCEN_WIDE_REGISTERS                                                                     \
  , "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",      \
      "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",    \
      "k6", "k7"
#else
#define HIPSCEN_WIDE_REGISTERS
#endif

struct Handover {
  Fiber *from, *to;
};

// Suspends `from` and resumes `to`. Once `from` is resumed, returns the two fibers of that later
// switch. A thread that has not begun gets the two pointers as the arguments of its entry function.
static inline __attribute__((always_inline)) Handover hand_over(Fiber *from, Fiber *to) {
  __asm__ __volatile__("lea 1f(%%rip), %%rax\n\t"
                       "mov %%rsp, (%%rdi)\n\t"
                       "mov %%rbp, 8(%%rdi)\n\t"
                       "mov %%rax, 16(%%rdi)\n\t"
                       "mov (%%rsi), %%rsp\n\t"
                       "mov 8(%%rsi), %%rbp\n\t"
                       "jmp *16(%%rsi)\n"
                       "1:"
                       : "+D"(from), "+S"(to)
                       :
                       : "memory", "cc", "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11",
                         "r12", "r13", "r14", "r15", "st", "st(1)", "st(2)", "st(3)", "st(4)",
                         "st(5)", "st(6)", "st(7)", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                         "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13",
                         "xmm14", "xmm15" HIPSCEN_WIDE_REGISTERS);
  return {from, to};
}

#undef HIPSCEN_WIDE_REGISTERS

} // namespace hipscen

// The device calls this to run the chain from `first` on. Returns the thread that switched back.
HIPSCEN_EXPORT hipscen::Fiber *hipscen_relay(hipscen::Fiber *hipscen_home,
                                             hipscen::Fiber *hipscen_first) {
  return hipscen::hand_over(hipscen_home, hipscen_first).from;
}
