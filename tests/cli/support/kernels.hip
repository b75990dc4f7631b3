// Kernels that go right and wrong in the ways that a verdict must tell apart.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

__device__ int calls;

__global__ void put(int *a, long at, int value) { a[at] = value; }

__global__ void put_through_const(const int *a, long at) { const_cast<int *>(a)[at] = -1; }

__global__ void count_calls(int *a) { *a = ++calls; }

__global__ void record_process(int *a) {
  *a = getpid();
  FILE *log = fopen("processes", "a");
  fprintf(log, "%d\n", *a);
  fclose(log);
}

__global__ void say(int n) { printf("said %d\n", n); }

// Prints, and then ends in one of the ways that `ending` in snippets.rs names.
__global__ void end_by(int way) {
  printf("last words\n");
  switch (way) {
  case 0:
    puts("through the C library");
    *static_cast<volatile int *>(nullptr) = 0;
    break;
  case 1:
    assert(way == 0);
    break;
  case 2:
    abort();
  case 3:
    fputs("Memory access fault by GPU\n", stderr);
    exit(0);
  case 4:
    for (;;)
      sleep(1);
  }
}
