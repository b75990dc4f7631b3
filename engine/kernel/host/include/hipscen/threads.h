// The thread loop, barriers and dynamic shared memory.
//
// A block starts as one loop over its threads. When a thread waits, the loop's stack becomes that
// thread's own, and the device starts a new loop at the next thread. So a kernel that never waits
// never switches stacks.
#pragma once

#include <hipscen/abi.h>
#include <hipscen/language.h>

namespace hipscen {

// Whether the running thread has waited, so that other loops have run the threads after it.
static thread_local bool has_waited;
// How many atomics and fences it has made since it last let others run.
static thread_local unsigned polls;

static thread_local void *dynamic_shared_start;
static thread_local bool is_cooperative;

static inline void *dynamic_shared() { return dynamic_shared_start; }

// For the kinds of call that are answered at once.
static inline uint64_t ask(Kind kind, uint64_t value) {
  Call call{kind, {}, 0, value, 0, nullptr, {threadIdx.x, threadIdx.y, threadIdx.z}};
#if !HIPSCEN_THREAD_LOOP
  call.frame = __builtin_frame_address(0);
#endif
  hooks->call(fiber, &call);
  return call.value;
}

struct Answer {
  uint64_t lanes, value;
};

// For the kinds of call during which other threads run.
static inline Answer wait(Kind kind, uint64_t value = 0, uint64_t operand = 0, Company company = {},
                          uint64_t lanes = 0) {
  const uint3 thread = threadIdx;
  const Fiber *const own_fiber = fiber;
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

template <size_t... Index> struct Indices {};
template <size_t Count, size_t... Index>
struct IndicesBelow : IndicesBelow<Count - 1, Count - 1, Index...> {};
template <size_t... Index> struct IndicesBelow<0, Index...> : Indices<Index...> {};

template <class... Parameter> IndicesBelow<sizeof...(Parameter)> indices_of(void (*)(Parameter...));

// Each argument takes whole words, and has its value in the low bytes.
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
  // The masks change no value. They show the compiler that an index cannot wrap.
  const unsigned width = work.block[0] & 2047, height = work.block[1], depth = work.block[2];
  unsigned x = work.first_thread[0] & 1023, y = work.first_thread[1], z = work.first_thread[2];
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

template <auto Kernel> static inline void enter(const Work *work, const Fiber *own_fiber) {
  fiber = own_fiber;
  run<Kernel>(*work, Kernel, decltype(indices_of(Kernel)){});
}

} // namespace hipscen

// Defines the function that the device calls to run a kernel, given the kernel's address.
#define HIPSCEN_ENTRY(name, ...)                                                                   \
  HIPSCEN_EXPORT __attribute__((flatten)) void name(const hipscen::Work *hipscen_work,             \
                                                    const hipscen::Fiber *hipscen_fiber) {         \
    hipscen::enter<(__VA_ARGS__)>(hipscen_work, hipscen_fiber);                                    \
  }

static inline void __syncthreads() {
#if HIPSCEN_THREAD_LOOP
  const uint3 thread = threadIdx;
  const hipscen::Fiber *const own_fiber = hipscen::fiber;
  hipscen::hooks->barrier(own_fiber, thread.x, thread.y, thread.z);
  threadIdx = thread;
  hipscen::fiber = own_fiber;
  hipscen::has_waited = true;
#else
  hipscen::wait(hipscen::Kind::barrier);
#endif
}

static inline int __syncthreads_count(int vote) {
  return static_cast<int>(hipscen::wait(hipscen::Kind::barrier, vote != 0).value);
}
static inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
static inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
