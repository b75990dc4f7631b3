// Runs a block's threads on the CPU device, and provides barriers and dynamic shared memory.
//
// A block starts as one loop over its threads. When a thread waits, the loop's stack becomes that
// thread's own (its fiber), and the device starts a new loop at the next thread. So a kernel that
// never waits never switches stacks. With HIPSCEN_RELAY, fibers switch straight to one another.
#pragma once

#include <hipscen/abi.h>
#include <hipscen/language.h>

#if HIPSCEN_RELAY
#include <hipscen/fiber_chain.h>
#endif

namespace hipscen {

// Whether the running thread has waited. If so, other loops have run the threads after it.
static thread_local bool has_waited;
// How many atomics and fences the running thread has made since it last let others run.
static thread_local unsigned polls;

static thread_local void *dynamic_shared_start;
static thread_local bool is_cooperative;

static inline void *dynamic_shared() { return dynamic_shared_start; }

struct Answer {
  uint64_t lanes, value;
};

#if HIPSCEN_RELAY

// Makes a call that the device answers at once.
static inline uint64_t ask(Kind kind, uint64_t value, uint64_t operand = 0) {
  fiber->kind = kind, fiber->value = value, fiber->operand = operand;
  return hand_over(fiber, home).to->value;
}

static inline Fiber *let_others_run(Kind kind) {
  const uint3 thread = threadIdx;
  Fiber *own = fiber;
  // On a loop's first wait, tell the device which thread the loop has reached.
  if (!has_waited)
    home->value = thread.x | uint64_t{thread.y} << 32, home->operand = thread.z;
  own->kind = kind;
  fiber = own = hand_over(own, own->next).to;
  threadIdx = thread;
  has_waited = true;
  return own;
}

// Makes a call during which other threads run.
static inline Answer wait(Kind kind, uint64_t value = 0, uint64_t operand = 0, Company company = {},
                          uint64_t lanes = 0) {
  fiber->company = company, fiber->lanes = lanes, fiber->value = value, fiber->operand = operand;
  const Fiber *const own = let_others_run(kind);
  return {own->lanes, own->value};
}

static inline void print(const char *text, size_t length) {
  ask(Kind::print, reinterpret_cast<uintptr_t>(text), length);
}

static inline void report(const Assertion &assertion) {
  ask(Kind::failed_assertion, reinterpret_cast<uintptr_t>(&assertion));
}

#else

static inline uint64_t ask(Kind kind, uint64_t value) {
  Call call{kind, {}, 0, value, 0, nullptr, {threadIdx.x, threadIdx.y, threadIdx.z}};
#if !HIPSCEN_THREAD_LOOP
  call.frame = __builtin_frame_address(0);
#endif
  hooks->call(fiber, &call);
  return call.value;
}

static inline Answer wait(Kind kind, uint64_t value = 0, uint64_t operand = 0, Company company = {},
                          uint64_t lanes = 0) {
  const uint3 thread = threadIdx;
  Fiber *const own_fiber = fiber;
  Call call{kind, company, lanes, value, operand, nullptr, {thread.x, thread.y, thread.z}};
#if !HIPSCEN_THREAD_LOOP
  call.frame = __builtin_frame_address(0);
#endif
  hooks->call(own_fiber, &call);
  threadIdx = thread;
  fiber = own_fiber;
  has_waited = true;
  return {call.lanes, call.value};
}

static inline void print(const char *text, size_t length) { hooks->print(fiber, text, length); }

static inline void report(const Assertion &assertion) {
  hooks->assertion_failed(fiber, &assertion);
}

#endif

template <size_t... Index> struct Indices {};
template <size_t Count, size_t... Index>
struct IndicesBelow : IndicesBelow<Count - 1, Count - 1, Index...> {};
template <size_t... Index> struct IndicesBelow<0, Index...> : Indices<Index...> {};

template <class... Parameter> IndicesBelow<sizeof...(Parameter)> indices_of(void (*)(Parameter...));

// Where an argument starts. Each takes whole 64-bit words, and has its value in the low bytes.
template <size_t Index, class... Parameter> static constexpr size_t first_word() {
  const size_t sizes[] = {sizeof(Parameter)...};
  size_t words = 0;
  for (size_t before = 0; before != Index; ++before)
    words += (sizes[before] + 7) / 8;
  return words;
}

template <class Parameter, size_t FirstWord> static inline Parameter argument(const Work &work) {
  alignas(Parameter) unsigned char bytes[sizeof(Parameter)];
  __builtin_memcpy(bytes, work.arguments + FirstWord, sizeof bytes);
  return *reinterpret_cast<Parameter *>(bytes);
}

template <auto Kernel, class... Parameter>
static inline void loop_over_threads(const Work &work, Parameter... arguments) {
#if HIPSCEN_THREAD_LOOP
  // `& 1023` and `& 2047` change no value. They show the compiler that an index cannot wrap.
#if HIPSCEN_RELAY
  // A new fiber has its first thread in `value` and `operand`, and `kind` says if more follow.
  const bool is_alone = fiber->kind != Kind::loop;
  unsigned x = fiber->value & 1023, y = fiber->value >> 32, z = fiber->operand;
#else
  const bool is_alone = false;
  unsigned x = work.first_thread[0] & 1023, y = work.first_thread[1], z = work.first_thread[2];
#endif
  const unsigned width = (is_alone ? x + 1 : work.block[0]) & 2047;
  const unsigned height = is_alone ? y + 1 : work.block[1],
                 depth = is_alone ? z + 1 : work.block[2];
  has_waited = false;
  for (; z < depth; ++z, y = 0)
    for (; y < height; ++y, x = 0)
      for (; x < width; ++x) {
        threadIdx = {x, y, z};
        polls = 0;
        Kernel(arguments...);
        if (has_waited)
          return;
      }
#else
  threadIdx = {work.first_thread[0], work.first_thread[1], work.first_thread[2]};
  polls = 0;
  ask(Kind::begin, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
  Kernel(arguments...);
#endif
}

template <auto Kernel, class... Parameter, size_t... Index>
static inline void run(const Work &work, void (*)(Parameter...), Indices<Index...>) {
  gridDim = {work.grid[0], work.grid[1], work.grid[2]};
  blockDim = {work.block[0] & 2047, work.block[1], work.block[2]};
  blockIdx = {work.block_index[0], work.block_index[1], work.block_index[2]};
  dynamic_shared_start = work.dynamic_shared;
  is_cooperative = work.is_cooperative;
  loop_over_threads<Kernel, Parameter...>(
      work, argument<Parameter, first_word<Index, Parameter...>()>(work)...);
}

template <auto Kernel> static inline void enter(const Work *work, Fiber *own_fiber) {
  fiber = own_fiber;
#if HIPSCEN_RELAY
  work = reinterpret_cast<const Work *>(own_fiber->lanes);
  home = work->home;
#endif
  run<Kernel>(*work, Kernel, decltype(indices_of(Kernel)){});
#if HIPSCEN_RELAY
  fiber->kind = Kind::ended;
  hand_over(fiber, fiber->next);
  __builtin_unreachable();
#endif
}

} // namespace hipscen

// Defines the function that the device calls to run a kernel, given the kernel's address.
#define HIPSCEN_ENTRY(name, ...)                                                                   \
  HIPSCEN_EXPORT __attribute__((flatten)) void name(const hipscen::Work *hipscen_work,             \
                                                    hipscen::Fiber *hipscen_fiber) {               \
    hipscen::enter<(__VA_ARGS__)>(hipscen_work, hipscen_fiber);                                    \
  }

static inline void __syncthreads() {
#if HIPSCEN_RELAY
  hipscen::let_others_run(hipscen::Kind::plain_barrier);
#else
  hipscen::wait(hipscen::Kind::barrier);
#endif
}

static inline int __syncthreads_count(int vote) {
  return static_cast<int>(hipscen::wait(hipscen::Kind::barrier, vote != 0).value);
}
static inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
static inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
