// What every trial is given. Each runs in 2 blocks of 128 threads, with or without its bug.
//
// A comment that starts with `<-` marks a line that the report must name. The first in a function
// also gives the report's code, and some of its words.
#pragma once

constexpr int width = 128, total = 256;

// `out` holds zeros, `in` (the spec's `source`) its indices and `blank` nothing, `total` of each.
// `bug` is 1 or 0. `t` is the thread's index in its block, and `i` in the grid.
#define TRIAL(name) __device__ void name(int *out, int *in, int *blank, int bug, int t, int i)

// With padding after its tag.
struct Tagged {
  char tag;
  int value;
};

__device__ inline int *dynamic_words() {
  extern __shared__ int words[];
  return words;
}

// All of a warp's lanes.
#define ALL (warpSize == 32 ? 0xffffffffull : ~0ull)
