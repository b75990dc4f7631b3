#include <cstdio>
#include <hip/hip_runtime.h>

// AMD devices send a string to the host in packets of 56 bytes, so two of these take several.
__device__ const char *verse(unsigned number) {
  switch (number % 3) {
  case 0:
    return "ping";
  case 1:
    return "This line leaves the device in several packets, and the host must join them up again "
           "with nothing from any other thread in between.";
  default:
    return "So does this one, which thousands of threads on every device print at the same moment, "
           "and of which not one copy may be lost, cut short or doubled.";
  }
}

// Neighbouring threads print different lines at each call, and some make one call more.
__global__ void chorus() {
  unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned turn = 0; turn < 3; ++turn) {
    printf("%s\n", verse(thread + turn));
    if (turn == 0 && thread % 3 == 0)
      printf("%s\n", verse(0));
  }
}
