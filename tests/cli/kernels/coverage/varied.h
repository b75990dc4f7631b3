#pragma once

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#define CLAMP_TO(value, top)                                                                       \
  do {                                                                                             \
    if (value > top)                                                                               \
      value = top;                                                                                 \
  } while (0)

#define TWICE_CLAMPED(value, top) CLAMP_TO(value, top)

namespace ops {

template <typename T> __device__ T magnitude(T value) {
  if (value < 0)
    return -value;
  return value;
}

template <typename T> struct Box {
  T held;
  __device__ T get() const { return held; }
};

__device__ inline int unused(int value) {
  // Nothing calls this.
  return value ? 1 : 2;
}

} // namespace ops
