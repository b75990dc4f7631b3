// The thread loop and the barrier.
//
// A block starts as one loop over its threads. When a thread waits at a barrier, the loop's stack
// becomes that thread's own, and the device starts a new loop at the next thread. So a kernel that
// reaches no barrier never switches stacks.
#pragma once

#include <hipscen/abi.h>
#include <hipscen/language.h>

namespace hipscen {

// Whether the running thread has waited, so that other loops have run the threads after it.
static thread_local bool has_waited;

template <size_t... Index> struct Indices {};
template <size_t Count, size_t... Index>
struct IndicesBelow : IndicesBelow<Count - 1, Count - 1, Index...> {};
template <size_t... Index> struct IndicesBelow<0, Index...> : Indices<Index...> {};

template <class... Parameter> IndicesBelow<sizeof...(Parameter)> indices_of(void (*)(Parameter...));

// A scalar or pointer, from the low bytes of its word. The device launches no kernel that takes
// anything else, but such a kernel must compile for its signature to be read.
template <class Parameter> static inline Parameter argument(const uint64_t &word) {
  alignas(Parameter) unsigned char bytes[sizeof(Parameter)] = {};
  __builtin_memcpy(bytes, &word, sizeof bytes < sizeof word ? sizeof bytes : sizeof word);
  return *reinterpret_cast<Parameter *>(bytes);
}

template <auto Kernel, class... Parameter>
static inline void loop_over_threads(const Work &work, Parameter... arguments) {
  // The masks change no value. They show the compiler that an index cannot wrap.
  const unsigned width = work.block[0] & 2047, height = work.block[1], depth = work.block[2];
  unsigned x = work.first_thread[0] & 1023, y = work.first_thread[1], z = work.first_thread[2];
  has_waited = false;
  for (; z < depth; ++z, y = 0)
    for (; y < height; ++y, x = 0)
      for (; x < width; ++x) {
        threadIdx = {x, y, z};
        Kernel(arguments...);
        if (has_waited)
          return;
      }
}

template <auto Kernel, class... Parameter, size_t... Index>
static inline void run(const Work &work, void (*)(Parameter...), Indices<Index...>) {
  gridDim = {work.grid[0], work.grid[1], work.grid[2]};
  blockDim = {work.block[0] & 2047, work.block[1], work.block[2]};
  blockIdx = {work.block_index[0], work.block_index[1], work.block_index[2]};
  loop_over_threads<Kernel, Parameter...>(work, argument<Parameter>(work.arguments[Index])...);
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
  const uint3 thread = threadIdx;
  const hipscen::Fiber *const own_fiber = hipscen::fiber;
  hipscen::hooks->barrier(own_fiber, thread.x, thread.y, thread.z);
  threadIdx = thread;
  hipscen::fiber = own_fiber;
  hipscen::has_waited = true;
}
