// A header that both sides of program.cu use.
#pragma once

#include <ostream>
#include <stdexcept>

template <class T> struct Span {
  T *first;
  unsigned length;

  __host__ __device__ T &operator[](unsigned index) const { return first[index]; }
  constexpr unsigned size() const { return length; }

  static Span allocate(unsigned length) {
    Span span{nullptr, length};
    if (cudaMallocManaged(&span.first, length * sizeof(T)) != cudaSuccess)
      throw std::runtime_error("out of memory");
    return span;
  }

  friend std::ostream &operator<<(std::ostream &out, const Span &span) { return out << span[0]; }
};

struct Device {
  Device() { cudaSetDevice(0); }
  ~Device() { cudaDeviceReset(); }
};
