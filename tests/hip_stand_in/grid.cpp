// Runs a launch's blocks in turn, with a fiber for each thread that stops at a barrier.
#include "grid.h"
#include "runtime.h"

#include <cstdarg>
#include <cstdio>
#include <ctime>
#include <deque>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

namespace stand_in {
namespace {

// A stack, on which threads run one after another until one stops at a barrier.
struct Fiber {
  static constexpr size_t stack_bytes = 256 << 10;

  Fiber() {
    stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, getpagesize(), PROT_NONE) != 0)
      die("stand-in: no memory for a kernel's stack\n");
  }
  Fiber(const Fiber &) = delete;
  ~Fiber() { munmap(stack, stack_bytes); }

  void *stack;
  ucontext_t context;
  bool at_barrier = false;
};

void print_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
}

unsigned long long nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

class Launch {
public:
  // As in HIP, printf goes to C's stdout and is never flushed.
  Launch(const Kernel &kernel, Triple grid, Triple block, void *const *arguments)
      : kernel(kernel), arguments(arguments), thread_count(block.x * block.y * block.z),
        common{{}, {}, block, grid, barrier, vprintf, print_error, nanoseconds} {
    running = this;
  }

  void run_block(Triple index) {
    common.block_index = index;
    next_thread = 0;
    size_t used = 0;
    while (next_thread < thread_count) {
      if (used == fibers.size())
        fibers.emplace_back();
      start(fibers[used++]);
    }
    // Every thread has ended or is at a barrier, both here and after each round of this loop.
    for (bool resumed = true; resumed;) {
      resumed = false;
      for (size_t i = 0; i < used; ++i) {
        if (fibers[i].at_barrier) {
          resume(fibers[i]);
          resumed = true;
        }
      }
    }
  }

private:
  void start(Fiber &fiber) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack, 0, Fiber::stack_bytes};
    fiber.context.uc_link = &home;
    makecontext(&fiber.context, run_threads, 0);
    resume(fiber);
  }

  void resume(Fiber &fiber) {
    fiber.at_barrier = false;
    current = &fiber;
    swapcontext(&home, &fiber.context);
  }

  static void run_threads() {
    Launch &launch = *running;
    Thread thread = launch.common;
    Triple size = thread.block_size;
    while (launch.next_thread < launch.thread_count) {
      unsigned flat = launch.next_thread++;
      thread.thread_index = {flat % size.x, flat / size.x % size.y, flat / size.x / size.y};
      launch.kernel.run(launch.kernel.address, &thread, launch.arguments);
    }
  }

  static void barrier() {
    running->current->at_barrier = true;
    swapcontext(&running->current->context, &running->home);
  }

  static inline thread_local Launch *running;

  const Kernel &kernel;
  void *const *arguments;
  unsigned thread_count, next_thread = 0;
  Thread common;
  std::deque<Fiber> fibers;
  Fiber *current = nullptr;
  ucontext_t home;
};

} // namespace

void run_grid(const Kernel &kernel, Triple grid, Triple block, void *const *arguments) {
  Launch launch(kernel, grid, block, arguments);
  for (unsigned z = 0; z < grid.z; ++z)
    for (unsigned y = 0; y < grid.y; ++y)
      for (unsigned x = 0; x < grid.x; ++x)
        launch.run_block({x, y, z});
}

} // namespace stand_in
