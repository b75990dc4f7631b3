// A trial is a function with a bug that can be switched off. It runs in 2 blocks of 128 threads.
//
// A comment that starts with `<-` marks a line that the report must name. The first in a function
// also gives the report's code, and some of its words.
#pragma once

constexpr int width = 128, total = 256;

// Each buffer has `total` elements: `out` holds zeros, `in` (the spec's `source`) its indices, and
// `blank` is unwritten. `bug` is 1 or 0. `t` is the thread's index in its block, `i` in the grid.
#define TRIAL(name) __device__ void name(int *out, int *in, int *blank, int bug, int t, int i)

// A struct with padding after its tag.
struct Tagged {
  char tag;
  int value;
};

__device__ inline int *dynamic_words() {
  extern __shared__ int words[];
  return words;
}

// The mask of all of a warp's lanes.
#define ALL (warpSize == 32 ? 0xffffffffull : ~0ull)
